#!/usr/bin/env bash
# How large `lever report` makes a long trace, how soon its page is usable, and how fast it redraws.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
"$here/../../src/report/web/check" install >/dev/null
: "${ROUNDS:=3}"
# shellcheck source=bench/common.sh
. "$here/../common.sh"

# CASES picks some of these. Each has a name to search for.
declare -A search=([regular]=token [random]=n_1 [long]=n_1)
record() {
	case $1 in
	regular) bench_zones nested 2 1000000 >/dev/null ;;
	random) bench_report_trace 2000000 ;;
	long) bench_report_trace 20000000 fixed ;;
	esac
}

declare -A names=([regular]='2 million zones, regular' [random]='2 million, random; none merged'
	[long]='20 million, random; merged')
heading Trace 'File, MB' 'Usable after, s' 'Median frame, ms' '95% of frames, ms' 'Written in, s' 'In MiB'
for name in ${CASES:-regular random long}; do
	LEVER_OUTPUT=$name.lever record "$name"
	read -r seconds mib < <(bench_measure lever report "$name.lever" -o "$name.html" 2>/dev/null | tail -n 1)
	note worst.writing "$seconds"
	note "size.$name" "$(stat -c %s "$name.html") / 1e6"
	for ((round = 0; round < ROUNDS; round++)); do
		read -r usable middle slow < <(node "$here/report.js" "$name.html" "${search[$name]}")
		note "usable.$name" "$usable"
		note "middle.$name" "$middle"
		note "slow.$name" "$slow"
	done
	row "${names[$name]}" "$(typical "size.$name")" "$(spread "usable.$name")" "$(typical "middle.$name")" \
		"$(spread "slow.$name" 1)" "$(printf %.1f "$seconds")" "$(printf %.0f "$mib")"
	for figure in size usable slow; do note "worst.$figure" "$(median "$figure.$name")"; done
done
target 'MB in the largest file' "$(largest worst.size)" '<=' 20
target 'seconds until the slowest timeline is usable' "$(largest worst.usable)" '<=' 2
target 'ms a frame on the slowest, at the 95th percentile' "$(largest worst.slow)" '<=' 33
target 'seconds to write the slowest' "$(largest worst.writing)" '<=' 8
finish
