#!/usr/bin/env bash
# The first five suggestions for real projects: each is made as it is printed, and CMake builds it.
# PROJECTS has their folders. OPTIONS is more for CMake, and COMPILERS may be "gcc" or "clang".
set -euo pipefail
: "${ROUNDS:=1}" "${COMPILERS:=gcc clang}" "${OPTIONS:=}"
[ -n "${PROJECTS:-}" ] || { echo "advice: skipped; name some CMake projects' folders in PROJECTS" && exit 0; }
# shellcheck source=bench/common.sh
. "$(dirname "$0")/../common.sh"
export CMAKE_GENERATOR=Ninja CCACHE_DISABLE=1
read -ra options <<<"$OPTIONS"

# follow FOLDER: do the steps on stdin. Lines are changed from the last up, so that their numbers hold.
follow() {
	local place verb rest
	cat >steps
	if grep -q '^end the top CMakeLists.txt' steps; then
		sed '1s/.*//' steps >>"$1/CMakeLists.txt"
		return
	fi
	sort -t: -k2,2nr -k3,3r steps | while read -r place verb rest; do
		place=${place%:}
		if [ "$verb" = remove ]; then
			sed -i "${place##*:}d" "$1/${place%:*}"
		else
			sed -i "${place##*:}i$rest" "$1/${place%:*}"
		fi
	done
}

# build EDIT: note its CPU time in version.EDIT.cpu, or leave no such file if it fails. A shorter build is
# niced so that it ends with the rest; each step of that is worth a factor of 1.25.
build() {
	local TIMEFORMAT='%3U + %3S' steps
	steps=$(jq "[{cpu_share: 0}, .tables.savings[]][$1] | -(1 - .cpu_share | log) / (1.25 | log) | round + 0" advice.json)
	set -- "version.$1"
	ninja -C "$1/out" clean >/dev/null
	{ time taskset -c "$core" nice -n "$steps" ninja -C "$1/out" -j1 >"$1.log" 2>&1; } 2>"$1.cpu" || rm "$1.cpu"
}

# All versions are built at once on one core, where they take turns and the machine's drift is shared.
core=$(taskset -cp $$ | grep -oE '[0-9]+$')
heading 'Project, compiler and edit' 'Predicted, %' 'Measured, %' 'Error, points' Allowed
for project in $PROJECTS; do
	for CC in $COMPILERS; do
		CXX=${CC/gcc/g++}
		export CC CXX=${CXX/clang/clang++}
		rm -rf traced version.* values.saved.*
		cp -r "$project" traced
		git init -q traced # So that files are named from its top.
		(cd traced && lever build run --no-prepare-perfetto --cmake-options "$OPTIONS" >../log 2>&1) || { cat log && exit 1; }
		lever build whatif traced/build/lever --top 5 --format json >advice.json
		count=$(jq '[.tables.savings[] | select(.action != "split")] | length' advice.json)
		note fewest "$count"
		for ((edit = 0; edit <= count; edit++)); do
			cp -r "$project" version.$edit
			jq -r ".tables.edits[] | select(.row == $edit) | .step" advice.json | follow version.$edit
			cmake -S version.$edit -B version.$edit/out "${options[@]}" >log 2>&1 || { cat log && exit 1; }
		done
		for ((round = 0; round < ROUNDS; round++)); do
			for ((edit = 0; edit <= count; edit++)); do build $edit & done
			wait
			for ((edit = 1; edit <= count; edit++)); do
				[ ! -e version.$edit.cpu ] || note saved.$edit "100 * (1 - ($(<version.$edit.cpu)) / ($(<version.0.cpu)))"
			done
		done
		row "**${project##*/}, $CC**: $(awk "BEGIN { printf \"%.1f\", $(<version.0.cpu) }") s" '' '' '' ''
		for ((edit = 1; edit <= count; edit++)); do
			IFS=$'\t' read -r predicted name < <(jq -r ".tables.savings[$edit - 1] | [100 * .cpu_share,
				.action + \" \" + (.target | gsub(\"[^ ,(]*/\"; \"\"))] | @tsv" advice.json)
			note broken "$([ -e version.$edit.cpu ] && echo 0 || echo 1)"
			[ -e version.$edit.cpu ] || { row "$name" "$(printf %.1f "$predicted")" 'does not build' '' '' && continue; }
			read -r error allowed < <(awk -v p="$predicted" -v m="$(median saved.$edit)" \
				'BEGIN { printf "%.1f %.1f\n", sqrt((p - m) ^ 2), (m > 30 ? m / 10 : 3) }')
			note error "$error / $allowed"
			row "$name" "$(printf %.1f "$predicted")" "$(typical saved.$edit)" "$error" "$allowed"
		done
	done
done
target 'the fewest suggestions for a project' "$(least fewest)" '>=' 5
target 'suggestions that do not build' "$(grep -c 1 values.broken || :)" '<=' 0
target 'the largest error, over what is allowed' "$(largest error)" '<=' 1
finish
