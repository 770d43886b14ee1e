#!/usr/bin/env bash
# What causal profiling costs, and how soon it has an answer.
sources=$(realpath "$(dirname "$0")")
# shellcheck source=bench/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=bench/causal/common.sh
. "$sources/common.sh"
ENGINES=${ENGINES/coz/}

# under ENGINE SPEEDUP COMMAND...
under() {
	rm -f profile.coz
	lever causal run --engine "$1" ${2:+--fixed-speedup "$2"} -- "${@:3}" 2>/dev/null
}

elapsed_ms() {
	local start=$EPOCHREALTIME
	"$@" >/dev/null
	awk "BEGIN { print ($EPOCHREALTIME - $start) * 1000 }"
}

programs='ranking barrier-capped pipe barrier-fine'
calls='lock lock-alone progress write'
for ((round = 0; round < ROUNDS; round++)); do
	for workload in $programs; do
		alone=$(causal_workload "$workload" 0.8)
		for engine in $ENGINES; do
			note "$engine.$workload" "100 * ($(under "$engine" 0 causal_workload "$workload" 0.8) / $alone - 1)"
		done
	done
	for call in $calls; do
		note "alone.$call" "$(causal_costs "$call")"
		for engine in $ENGINES; do note "$engine.$call" "$(under "$engine" 0 causal_costs "$call")"; done
	done
	for engine in $ENGINES; do note "$engine.start" "$(elapsed_ms under "$engine" 0 causal_costs start)"; done
done

for call in $calls; do echo "$call without lever, ns: $(spread "alone.$call")"; done
for engine in $ENGINES; do
	echo
	echo "$engine engine"
	echo "  start-up and exit, ms: $(spread "$engine.start")"
	for call in $calls; do echo "  $call, ns: $(spread "$engine.$call")"; done
	for workload in $programs; do echo "  $workload with no delays, % slower: $(spread "$engine.$workload")"; done

	# With no hints, the line worth 25% must be told from the flat one, each by its interval.
	for ((trial = 0; trial < 3; trial++)); do
		under "$engine" '' causal_workload ranking 10 >/dev/null
		note "$engine.told" "$(lever causal report --format json | jq --arg good "$(line_of spin)" \
			--arg flat "$(line_of bystander)" '.tables.targets | INDEX(.target) |
			if .[$good].gain_low > .[$flat].gain_high and .[$flat].shape == "flat" then 100 else 0 end')"
		note "$engine.delays" "$(awk -F'[\t=]' '$1 == "experiment" && !seen[$13]++ { all += $7 + $17; delay += $17 }
			END { print 100 * delay / all }' profile.coz)"
	done
	echo "  delays, % of a run with no hints: $(spread "$engine.delays")"
	for workload in $programs; do
		target "$engine: $workload with no delays, % slower" "$(median "$engine.$workload")" '<=' 3
	done
	target "$engine: an uncontended lock and unlock, ns" "$(median "$engine.lock")" '<=' 30
	target "$engine: 10 s tell a line worth 25% from a flat one, % of runs" "$(mean "$engine.told")" '>=' 100
	[ "$engine" = kernel ] || continue

	under kernel '' causal_workload kernel-linear 10 >/dev/null
	first=$(lever causal report --format json | jq -r '.tables.targets[0] | "\(.kind) \(.target)"')
	echo "  first for a kernel-bound program: $first"
	target "kernel: that is the kernel's code for getrandom()" "$(grep -cE '^kernel .*(random|chacha)' <<<"$first")" '>=' 1
done
finish
