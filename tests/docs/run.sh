#!/usr/bin/env bash
# usage: run.sh [PAGE.md]...
# Runs the commands in a page's ```sh blocks, in order and as they stand, with lever installed in a
# scratch folder. Any that fails fails the page. With no page, it runs all.
#
# The folder has examples/ and build/dev, as a checkout does. If the page takes more for granted,
# pages/NAME.sh makes it, with the functions of given.sh. BUILD is the build folder (default: build/dev).
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
export SOURCE=${here%/tests/docs}
BUILD=$(realpath "${BUILD:-$SOURCE/build/dev}")
export BUILD PROGRAMS=$BUILD/tests/programs

if (($# != 1)); then
	(($#)) || mapfile -t pages < <(grep -lE '^ *```sh$' "$SOURCE"/README.md "$SOURCE"/docs/*.md)
	failed=0
	for page in "$@" "${pages[@]}"; do
		"$0" "$page" || (($? == 80)) || failed=1
	done
	exit $failed
fi

page=$(realpath "$1")
name=$(basename "$page" .md)
[ -n "${NOTES-}" ] || exec "$here/../run-test" "docs/$name" "$0" "$page"
# shellcheck source=tests/need.sh
. "$here/../need.sh"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cmake --install "$BUILD" --prefix "$scratch/prefix" >/dev/null
mkdir -p "$scratch/work/build/dev"
cd "$scratch/work"
cp -r "$SOURCE/examples" .
ln -s "$BUILD/examples" build/dev/examples
ln -s "$scratch/prefix/bin" build/dev/bin

# Each command keeps its line's number, for the message if it fails.
awk '/^ *```/ { within = !within && /```sh$/; print ""; next } { print within ? $0 : "" }' "$page" >"$scratch/$name.md"
cat >"$scratch/script" <<END
set -eE -o pipefail
trap 'kill \$(jobs -p) 2>/dev/null || true' EXIT
trap 'echo "failed: \$BASH_COMMAND, at line \$LINENO of \${BASH_SOURCE##*/}"; i=0; while caller \$((i++)); do :; done' ERR
. "$here/given.sh"
[ ! -e "$here/pages/$name.sh" ] || . "$here/pages/$name.sh"
. "$scratch/$name.md"
END

export PATH=$scratch/prefix/bin:$PATH PKG_CONFIG_PATH=$scratch/prefix/lib/pkgconfig PREFIX=$scratch/prefix
# Compilers and the loader would look in the usual prefix by themselves.
export CPATH=$PREFIX/include LIBRARY_PATH=$PREFIX/lib LD_LIBRARY_PATH=$PREFIX/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
# A page that starts a server has a network to itself.
apart=()
if grep -qs '^# network: own$' "$here/pages/$name.sh"; then
	need_namespaces --net
	apart=(unshare --net)
fi
status=0
"${apart[@]}" bash "$scratch/script" </dev/null >"$scratch/log" 2>&1 || status=$?
case $status in
0) echo "$name: ok" ;;
80) ;;
*) tail -n 40 "$scratch/log" && status=1 ;;
esac
exit $status
