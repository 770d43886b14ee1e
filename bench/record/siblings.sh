#!/usr/bin/env bash
# Whether parallel programs that share one LEVER_OUTPUT lose zones. ROUNDS sets how many rounds; KIND is lever or json.
set -euo pipefail
rounds=${ROUNDS:-5000}
# shellcheck source=bench/common.sh
. "$(dirname "$0")/../common.sh"

trace=trace.${KIND:-lever} bad=0
zones() {
	lever summary --format csv "$1" | awk -F, '$1 == "zone" { print $2 }'
}
for ((round = 1; round <= rounds; round++)); do
	# All at once, or overlapping in waves.
	seq 20 | LEVER_OUTPUT=$trace xargs -P$((round % 2 ? 20 : 2 + round % 8)) -n1 bench_zones zone 1 >/dev/null 2>said
	if [ "$(zones "$trace")" != 210 ] || grep -v 'json: still being recorded' said; then
		bad=$((bad + 1))
	fi
done
echo "$rounds rounds of 20 parallel programs into one $trace: $bad lost something"
((bad == 0))
