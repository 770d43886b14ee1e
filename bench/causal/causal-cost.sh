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

for engine in $ENGINES; do
	# With no hints, the line worth 25% must be told from the flat one, each by its interval.
	for ((trial = 0; trial < 3; trial++)); do
		under "$engine" '' causal_workload ranking 10 >/dev/null
		note "$engine.told" "$(lever causal report --format json | jq --arg good "$(line_of spin)" \
			--arg flat "$(line_of bystander)" '.tables.targets | INDEX(.target) |
			if .[$good].gain_low > .[$flat].gain_high and .[$flat].shape == "flat" then 100 else 0 end')"
		note "$engine.delays" "$(awk -F'[\t=]' '$1 == "experiment" && !seen[$13]++ { all += $7 + $17; delay += $17 }
			END { print 100 * delay / all }' profile.coz)"
	done
	for workload in $programs; do
		target "$engine: $workload with no delays, % slower" "$(median "$engine.$workload")" '<=' 3
	done
	target "$engine: an uncontended lock and unlock, ns" "$(median "$engine.lock")" '<=' 30
	target "$engine: 10 s tell a line worth 25% from a flat one, % of runs" "$(mean "$engine.told")" '>=' 100
	[ "$engine" = kernel ] || continue

	under kernel '' causal_workload kernel-linear 10 >/dev/null
	first=$(lever causal report --format json | jq -r '.tables.targets[0] | "\(.kind) \(.target)"')
	target "kernel: a program bound by getrandom() has its code first ($first)" \
		"$(grep -cE '^kernel .*(random|chacha)' <<<"$first")" '>=' 1
done

# engines_row NAME ALONE KEY: the figure without lever, and then under each engine.
engines_row() {
	local cells=("$1" "$2")
	for engine in $ENGINES; do cells+=("$(spread "$engine.$3" 1)"); done
	row "${cells[@]}"
}

declare -A names=([ranking]='Two threads that never block' [barrier-capped]='A barrier every 4 ms'
	[pipe]="A pipe's round trip every 1 ms" [barrier-fine]='A barrier every 0.2 ms'
	[lock]='An uncontended lock and unlock' [lock-alone]='The same, with only one thread'
	[progress]=LEVER_PROGRESS [write]='A write to /dev/null')
# shellcheck disable=SC2086 # A column for each.
heading Cost 'Without lever' $ENGINES
engines_row 'Start-up and exit, ms' '' start
for workload in $programs; do engines_row "${names[$workload]}, % slower" '' "$workload"; done
engines_row 'Delays, % of a run with no hints' '' delays
for call in $calls; do engines_row "${names[$call]}, ns" "$(typical "alone.$call")" "$call"; done
finish
