#!/usr/bin/env bash
# What the kernel engine of `lever profile` adds to a program's time: attached with --pid, and from
# the start of a command to its answer. It needs root.
# shellcheck disable=SC2317 # The ways to run a program are called by name.
set -euo pipefail
# shellcheck source=bench/common.sh
. "$(dirname "$0")/../common.sh"
: "${RUN_SECONDS:=3}"

# Each of these leaves in ./out how often the threads blocked, and the seconds that they took.
alone() {
	bench_loads "$@" >out
}

started() {
	lever profile --engine kernel -- bench_loads "$@" >out 2>log
}

attached() {
	local program tool
	{ read -r <gate && exec bench_loads "$@" >out; } &
	program=$!
	: >log
	lever profile --engine kernel --pid "$program" 2>log &
	tool=$!
	until grep -q 'recording until' log; do
		kill -0 "$tool" || { cat log >&2 && kill "$program" && exit 1; }
		sleep 0.05
	done
	echo >gate
	wait "$program" "$tool"
}

# steps_for NANOSECONDS KIND THREADS: the steps of work that make each round last so long.
steps_for() {
	local rounds=$((300000000 / $1)) steps=$(($1 / 4)) seconds
	for _ in 1 2 3 4 5; do
		read -r _ seconds < <(bench_loads "$2" "$3" "$rounds" "$steps")
		steps=$(awk "BEGIN { printf \"%d\", $steps * $1 * $rounds / ($seconds * 1e9) + 1 }")
	done
	echo "$steps"
}

mkfifo gate
names=('Two threads that compute' 'Two threads that take turns' 'One thread, one lock')
kinds=('compute 2' 'turns 2' 'locks 1')
round_ns=(1000000 40000 500)
bounds=(4 10 25)
for i in "${!kinds[@]}"; do
	# shellcheck disable=SC2086 # Two arguments.
	loads[i]="${kinds[i]} $((RUN_SECONDS * 1000000000 / round_ns[i])) $(steps_for "${round_ns[i]}" ${kinds[i]})"
done

declare -A whole inside blocked
for ((round = 0; round < ROUNDS; round++)); do
	for i in "${!loads[@]}"; do
		for way in attached alone started; do
			start=$EPOCHREALTIME
			# shellcheck disable=SC2086 # A list of words.
			$way ${loads[i]}
			whole[$way]="($EPOCHREALTIME - $start)"
			read -r "blocked[$way]" "inside[$way]" <out
		done
		note "seconds.$i" "${inside[alone]}"
		note "waits.$i" "${blocked[alone]} / ${inside[alone]}"
		note "attached.$i" "(${inside[attached]} / ${inside[alone]} - 1) * 100"
		note "inside.$i" "(${inside[started]} / ${inside[alone]} - 1) * 100"
		note "started.$i" "(${whole[started]} / ${whole[alone]} - 1) * 100"
	done
	start=$EPOCHREALTIME
	started compute 1 1 1
	note empty "$EPOCHREALTIME - $start"
done

heading 'Added to the wall time, %' 'Seconds' 'Waits a second' 'With --pid' 'With a command' 'Of that, within the program'
for i in "${!loads[@]}"; do
	row "${names[i]}" "$(typical "seconds.$i")" "$(typical "waits.$i" 0)" "$(spread "attached.$i" 1)" \
		"$(spread "started.$i" 1)" "$(typical "inside.$i")"
	target "${names[i]}, with --pid, %" "$(median "attached.$i")" '<=' "${bounds[i]}"
	target "${names[i]}, with a command, %" "$(median "started.$i")" '<=' "${bounds[i]}"
done
printf '\nA command that does nothing takes %s s.\n' "$(spread empty)"
finish
