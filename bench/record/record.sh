#!/usr/bin/env bash
# What a zone costs in time, disk and memory, against two counter reads in the same round.
set -euo pipefail
# shellcheck source=bench/common.sh
. "$(dirname "$0")/../common.sh"

count=10000000

# run WAY THREADS: sets ns, program_mib, seconds, peak_mib and bytes.
run() {
	local zones=$count command
	case $1 in
	floor) command=(bench_zones floor) ;;
	off) command=(bench_zones zone) ;;
	record) command=(lever record -o out -- bench_zones zone) ;;
	variable) command=(env LEVER_OUTPUT=out bench_zones zone) ;;
	session) command=(bench_zones zone) ;;
	keep-last) command=(lever record -o out --keep-last 16M -- bench_zones zone) ;;
	nested) command=(lever record -o out -- bench_zones nested) ;;
	dynamic) command=(lever record -o out -- bench_zones dynamic) ;;
	monotonic) command=(env LEVER_CLOCK=monotonic lever record -o out -- bench_zones zone) ;;
	functions) command=(lever record -o out --functions -- bench_calls calls) ;;
	uftrace) command=(uftrace record -d out --no-libcall --no-event bench_calls calls) ;;
	flush) command=(bench_zones flush) zones=$((count / 50)) ;;
	esac
	command+=("$2" "$zones")
	[ "$1" != session ] || command+=(out)

	bench_measure "${command[@]}" >result 2>errors || { cat errors >&2 && exit 1; }
	read -r ns program_mib seconds peak_mib <result
	bytes="$({ du -cb out flush.json 2>/dev/null || true; } | tail -n 1 | cut -f 1) / ($2 * $zones)"
	if [ -f out ] && [ "$1" != keep-last ]; then
		# A tracer that dropped zones would look cheap.
		lever summary --format csv out 2>/dev/null |
			awk -F, -v want=$(($2 * zones)) 'NR > 1 { n += $2 } END { exit n != want }' ||
			{ echo "$1: zones are missing from the trace" >&2 && exit 1; }
	fi
	rm -rf out flush.json
}

ways=(off record variable session keep-last nested dynamic monotonic functions uftrace flush)
for ((round = 0; round < ROUNDS; round++)); do
	for threads in 1 2; do
		for way in "${ways[@]}"; do
			run floor "$threads"
			floor_ns=$ns floor_seconds=$seconds floor_mib=$program_mib
			note "floor.$threads" "$ns"
			run "$way" "$threads"
			note "ns.$way.$threads" "$ns"
			note "ratio.$way.$threads" "$ns / $floor_ns"
			note "wall.$way.$threads" "$seconds / $floor_seconds"
			note "bytes.$way" "$bytes"
			# The pool is counted twice: the program and the recorder both map it.
			note "memory.$way" "$program_mib - $floor_mib + $peak_mib"
		done
	done
done

count=$((count * 10))
run record 2
note memory.long "$program_mib - $floor_mib + $peak_mib"

declare -A names=([off]='Not recording' [record]='lever record' [variable]=LEVER_OUTPUT [session]='A session'
	[keep-last]='--keep-last 16M' [nested]='Nested zones under eight names' [monotonic]=LEVER_CLOCK=monotonic
	[dynamic]='A 23-byte name made at run time' [functions]=--functions
	[uftrace]='uftrace, on the --functions program' [flush]='fprintf and fflush, for 200,000 zones')
heading 'A zone' 'ns, 1 thread' 'Over the floor' 'ns, 2 threads' 'Over the floor' Bytes
row 'The floor' "$(typical floor.1)" '' "$(typical floor.2)" '' ''
for way in "${ways[@]}"; do
	bytes=$(typical "bytes.$way")
	[[ $way != @(off|keep-last) ]] || bytes=
	row "${names[$way]}" "$(typical "ns.$way.1")" "$(spread "ratio.$way.1")" \
		"$(typical "ns.$way.2")" "$(spread "ratio.$way.2")" "$bytes"
done
row 'lever record, with its start-up and tidying' '' "$(spread wall.record.1)" '' "$(spread wall.record.2)" ''
target 'lever record, 1 thread, over the floor' "$(median ratio.record.1)" '<=' 1.3
target 'lever record, 2 threads, over the floor' "$(median ratio.record.2)" '<=' 1.5
target 'bytes a zone on disk, at worst' "$(largest bytes.record)" '<=' 8
target 'extra MiB, 10 million zones a thread, at worst' "$(largest memory.record)" '<' 64
target 'extra MiB, 100 million zones on each of 2 threads' "$(largest memory.long)" '<' 64
finish
