#!/usr/bin/env bash
# What `lever profile` adds to a program's wall time, from start to answer, beside perf and as an
# ordinary user. Then the size of a long recording, and whether many threads lose samples.
set -euo pipefail
# shellcheck source=bench/common.sh
. "$(dirname "$0")/../common.sh"
: "${RUN_SECONDS:=3}" "${LONG_SECONDS:=60}"

cp "$BUILD/bench/bench_loads" loads
chmod 777 .
user=(env HOME=.)
((EUID)) || user=(setpriv --reuid=65534 --regid=65534 --clear-groups "${user[@]}")

# timed COMMAND...: its seconds and MiB. It leaves its output in ./out and ./log.
timed() {
	bench_measure "${user[@]}" "$@" >out 2>log || { cat log >&2 && exit 1; }
	tail -n 1 out
}

# steps_for NANOSECONDS KIND THREADS: the steps of work that make each round of the whole program last so long.
steps_for() {
	local rounds=$((300000000 / $1)) steps=$(($1 / 4)) seconds
	for _ in 1 2 3 4 5; do
		read -r seconds _ < <(timed ./loads "$2" "$3" "$rounds" "$steps")
		steps=$(awk "BEGIN { printf \"%d\", $steps * $1 * $rounds / ($seconds * 1e9) + 1 }")
	done
	echo "$steps"
}

names=('Two threads that compute' 'Two threads that take turns' 'One thread, one lock' 'Two threads, one lock')
kinds=('compute 2' 'turns 2' 'locks 1' 'locks 2')
round_ns=(1000000 40000 500 1000)
locks_a_round=(0 2 1 1)
bounds=(4 10 25 25)
for i in "${!kinds[@]}"; do
	# shellcheck disable=SC2086 # Two arguments.
	loads[i]="./loads ${kinds[i]} $((RUN_SECONDS * 1000000000 / round_ns[i])) $(steps_for "${round_ns[i]}" ${kinds[i]})"
done

declare -A seconds blocked inside prefixes=([none]='' [lever]='lever profile --' [denied]='env LEVER_SAMPLER=timer lever profile --'
	[perf]='perf record -q -o perf.data -F 1000 -e task-clock:u --user-callchains --call-graph dwarf --switch-events --')
for ((round = 0; round < ROUNDS; round++)); do
	for i in "${!loads[@]}"; do
		for tool in lever none denied perf; do
			rm -f trace.lever perf.data
			# shellcheck disable=SC2086 # They are lists of words.
			read -r "seconds[$tool]" _ < <(timed ${prefixes[$tool]} ${loads[i]})
			read -r "blocked[$tool]" "inside[$tool]" <out
		done
		read -r _ _ threads rounds _ <<<"${loads[i]}"
		note "seconds.$i" "${seconds[none]}"
		note "waits.$i" "${blocked[none]} / ${seconds[none]}"
		note "locks.$i" "${locks_a_round[i]} * $threads * $rounds / ${seconds[none]}"
		note "inside.$i" "(${inside[lever]} / ${inside[none]} - 1) * 100"
		for tool in lever denied perf; do
			note "$tool.$i" "(${seconds[$tool]} / ${seconds[none]} - 1) * 100"
		done
	done
done

heading 'Added to the wall time, %' 'Seconds' 'Waits a second' 'Locks a second' 'lever profile' \
	'Of that, within the program' 'With perf denied' 'perf record'
for i in "${!loads[@]}"; do
	row "${names[i]}" "$(typical "seconds.$i")" "$(typical "waits.$i" 0)" "$(typical "locks.$i" 0)" \
		"$(spread "lever.$i" 1)" "$(typical "inside.$i")" "$(spread "denied.$i" 1)" "$(typical "perf.$i")"
	target "${names[i]}, %" "$(median "lever.$i")" '<=' "${bounds[i]}"
done

# long NAME THREADS SECONDS: record threads that compute, and print a row.
long() {
	local rounds=$(($3 * 1000 * $(nproc) / ($2 > $(nproc) ? $2 : $(nproc))))
	read -r _ memory < <(timed lever record --sample --waits -- ./loads compute "$2" "$rounds" "${loads[0]##* }")
	lost=$(grep -c 'uncounted\|unrecorded' log || true)
	size=$(awk "BEGIN { print $(stat -c %s trace.lever) / 1e6 }")
	read -r summary _ < <(timed lever summary trace.lever)
	sampled=$(lever sql --format csv trace.lever \
		'select 100.0 * (select sum(dur_ns) from samples) / sum(cpu_ns) from thread_ends' | tail -n 1)
	row "$1" "$(printf %.2f "$size")" "$(printf %.0f "$memory")" "$(printf %.3f "$summary")" "$(printf %.1f "$sampled")"
}

heading 'Threads that compute' 'Trace, MB' 'Peak memory, MiB' 'Summary, s' 'CPU time in samples, %'
long "Two, for $((LONG_SECONDS / 10)) s" 2 $((LONG_SECONDS / 10))
long "Two, for $LONG_SECONDS s" 2 "$LONG_SECONDS"
target 'A minute of two threads, MB' "$(awk "BEGIN { print $size * 60 / $LONG_SECONDS }")" '<' 5
target 'Its summary, s' "$summary" '<' 0.2
long "256, for $((LONG_SECONDS / 10)) s" 256 $((LONG_SECONDS / 10))
target 'Warnings of losses, with 256 threads' "$lost" '<=' 0
finish
