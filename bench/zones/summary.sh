#!/usr/bin/env bash
# How fast `lever summary` reads a .lever trace, and how that grows with its size.
set -euo pipefail
# shellcheck source=bench/common.sh
. "$(dirname "$0")/../common.sh"

for millions in 10 100; do
	LEVER_OUTPUT=$millions.lever bench_zones nested 2 $((millions * 500000)) >/dev/null
done
sync ./*.lever

for ((round = 0; round < ROUNDS; round++)); do
	for millions in 10 100; do
		read -r seconds mib < <(bench_measure lever summary $millions.lever 2>/dev/null | tail -n 1)
		note "rate.$millions" "$millions / $seconds"
		note "memory.$millions" "$mib"
		[ $millions = 10 ] && small=$seconds
	done
	note growth "$seconds / $small / 10"
	read -r seconds mib < <(bench_measure lever summary --tree 10.lever 2>/dev/null | tail -n 1)
	note rate.tree "10 / $seconds"
done

heading Zones 'Million a second' MiB
for millions in 10 100; do
	row "$millions million" "$(spread "rate.$millions" 0)" "$(typical "memory.$millions")"
done
row '10 million, --tree' "$(spread rate.tree 0)" ''
target 'million zones a second, at 10 million' "$(median rate.10)" '>=' 20
target 'million zones a second, at 100 million' "$(median rate.100)" '>=' 20
target 'time a zone at 100 million, over that at 10' "$(median growth)" '<=' 1.2
target 'memory at 100 million, over that at 10' \
	"$(awk "BEGIN { print $(median memory.100) / $(median memory.10) }")" '<=' 1.2
finish
