#!/usr/bin/env bash
# usage: guard.sh check|update [symbols|options|columns|samples]...
# check   Fail unless lever's interfaces are just those stored here.
# update  Store what has been added. Fail if anything stored is gone or has changed.
# Both accept a break that the changelog lists for its newest release; see docs/contributing.md.
# BUILD is the build folder (default: build/dev), STORE where the facts are (default: here), and
# CHANGELOG the changelog (default: the project's).
set -euo pipefail
export LC_ALL=C
here=$(cd "$(dirname "$0")" && pwd)
BUILD=$(realpath "${BUILD:-$here/../../build/dev}")
STORE=$(realpath "${STORE:-$here}")
CHANGELOG=$(realpath -e "${CHANGELOG:-$here/../../CHANGELOG.md}")
PATH=$BUILD/bin:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$here"
# shellcheck source=tests/compat/facts.sh
. ./facts.sh

mode=${1-}
[[ $mode =~ ^(check|update)$ ]] || { sed -n '2,7s/^# //p' guard.sh >&2 && exit 2; }
shift
(($#)) || set -- symbols options columns samples

# The lines of the "breaks" blocks under the changelog's first release heading.
awk '/^## / && ++releases > 1 { exit } /^ *```/ { within = $1 == "```breaks"; next } within { sub(/^ +/, ""); print }' \
	"$CHANGELOG" | sort -u >"$scratch/listed"

# Each of these two writes the present facts to "now". Of those that differ from the stored ones, it writes the
# added to "new", the lost to "lost", and the lost that are not listed to "gone".
compare_symbols() {
	local options=(--no-architecture --suppressions private.abignore) status=0
	stored=$STORE/liblever.abi
	abidw "${options[@]}" --no-corpus-path --no-comp-dir-path --no-show-locs --no-elf-needed --type-id-style hash \
		--exported-interfaces-only --drop-undefined-syms --short-locs "$BUILD/lib/liblever.so" >"$scratch/now"
	grep -q '<class-decl' "$scratch/now" || { echo "liblever.so has no debug information" >&2 && exit 1; }
	[ -e "$stored" ] || { echo all >"$scratch/new" && return; }
	abidiff "${options[@]}" --no-added-syms "$stored" "$scratch/now" >"$scratch/report" || mv "$scratch"/{report,lost}
	awk 'NF == 2 && $1 ~ /^(function|variable|type)$/ { printf "[suppress_%s]\n  name = %s\n", $1, $2 }' \
		"$scratch/listed" >"$scratch/listed.abignore"
	abidiff "${options[@]}" --suppressions "$scratch/listed.abignore" --no-added-syms "$stored" "$scratch/now" \
		>"$scratch/report" || status=$?
	((status == 0)) || { echo "abidiff's status is $status" && cat "$scratch/report"; } >"$scratch/gone"
	abidiff "${options[@]}" "$stored" "$scratch/now" >"$scratch/report" || grep -F '[A]' "$scratch/report" >"$scratch/new" || true
}

compare_facts() {
	stored=$STORE/$1.txt
	"$1" | sort -u >"$scratch/now"
	[ -e "$stored" ] || { echo all >"$scratch/new" && return; }
	comm -23 "$stored" "$scratch/now" >"$scratch/lost"
	comm -23 "$scratch/lost" "$scratch/listed" >"$scratch/gone"
	comm -13 "$stored" "$scratch/now" >"$scratch/new"
}

failed=0
for part; do
	truncate -s 0 "$scratch"/{new,lost,gone}
	case $part in
	symbols) compare_symbols ;;
	options | columns | samples) compare_facts "$part" ;;
	*) echo "guard.sh: there is no part named $part" >&2 && exit 2 ;;
	esac
	if [ -s "$scratch/gone" ]; then
		echo "These $part are gone or have changed, which breaks what users rely on:"
		cat "$scratch/gone"
		failed=1
	elif [ -s "$scratch/new" ] && [ "$mode" = check ]; then
		echo "These $part are new; to guard them too, run tests/compat/guard.sh update:"
		cat "$scratch/new"
		failed=1
	elif [[ $mode = update && (-s $scratch/lost || -s $scratch/new) ]]; then
		cp "$scratch/now" "$stored"
		echo "Wrote $stored"
	fi
done
exit $failed
