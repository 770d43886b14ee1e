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

echo "lever report, in Chromium with no GPU at 1920x1080: medians (and ranges) of $ROUNDS rounds"
for name in ${CASES:-regular random long}; do
	LEVER_OUTPUT=$name.lever record "$name"
	read -r seconds mib < <(bench_measure lever report "$name.lever" -o "$name.html" 2>/dev/null | tail -n 1)
	note "size.$name" "$(stat -c %s "$name.html") / 1e6"
	for ((round = 0; round < ROUNDS; round++)); do
		read -r usable middle slow < <(node "$here/report.js" "$name.html" "${search[$name]}")
		note "usable.$name" "$usable"
		note "middle.$name" "$middle"
		note "slow.$name" "$slow"
	done
	printf '\n%s: %s; written in %.1f s and %.0f MiB\n' "$name" \
		"$(lever summary "$name.lever" 2>/dev/null | sed -n 1p)" "$seconds" "$mib"
	echo "usable after $(spread "usable.$name") s; a frame takes $(spread "middle.$name") ms," \
		"and 95% at most $(spread "slow.$name")"
	target 'MB in the file' "$(median "size.$name")" '<=' 20
	target 'seconds until the timeline is usable' "$(median "usable.$name")" '<=' 2
	target 'ms a frame, at the 95th percentile' "$(median "slow.$name")" '<=' 33
done
finish
