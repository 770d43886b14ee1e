#!/usr/bin/env bash
# What tracing device work costs, and how well the replay predicts. Devices are the tests' stand-ins, PoCL,
# and LLVM's OpenMP device that is the CPU.
set -euo pipefail
source=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=bench/common.sh
. "$source/bench/common.sh"

FIRST=2000000 SECOND=1500000 # Rounds of the two kernels that are halved.
export LD_LIBRARY_PATH=$BUILD/tests/programs/device:$BUILD/tests/programs/cuda
acc=(gcc -g -O2 -fopenacc -foffload=disable)
"${acc[@]}" "$source/bench/gpu/openacc.c" -o openacc
"${acc[@]}" "$source/examples/gpu/jacobi.c" -o jacobi -lm
"${acc[@]}" -DFIXED "$source/examples/gpu/jacobi.c" -o fixed -lm

traced() {
	rm -f trace.lever
	lever record "$@" 2>errors || { cat errors >&2 && exit 1; }
}

# per_call NAME OPTION PROGRAM HOW COUNT
per_call() {
	command -v "$3" >/dev/null || { echo "$1: skipped, as $3 was not built" >&2 && return; }
	local round plain with
	for ((round = 0; round < ROUNDS; round++)); do
		plain=$("${@:3}")
		with=$(traced "$2" -- "${@:3}")
		note "$1" "($with - $plain) / 1000"
	done
	# A tracer that dropped calls would look cheap.
	lever summary --format csv trace.lever 2>/dev/null | awk -F, -v want="$5" '$2 >= want { found = 1 } END { exit !found }' ||
		{ echo "$1: calls are missing from the trace" >&2 && exit 1; }
	row "$1" "$(spread "$1")"
	target "$1: us added" "$(median "$1")" '<=' 1
}

seconds() {
	local start=$EPOCHREALTIME
	"$@" >/dev/null
	awk "BEGIN { print $EPOCHREALTIME - $start }"
}

# whole PROGRAM [ARGUMENT]...: the whole command's wall time, lever's start and end included.
whole() {
	local round before after cheap hashed name="$*"
	for ((round = 0; round < ROUNDS; round++)); do
		before=$(seconds "$@")
		cheap=$(seconds traced --openacc --no-hash -- "$@")
		hashed=$(seconds traced --openacc -- "$@")
		after=$(seconds "$@")
		note "${name#./}" "($before + $after) / 2"
		note "${name#./}-cheap" "100 * (2 * $cheap / ($before + $after) - 1)"
		note "${name#./}-hashed" "100 * (2 * $hashed / ($before + $after) - 1)"
	done
	name=${name#./}
	row "$name" "$(typical "$name" 2)" "$(spread "$name-cheap" 1)" "$(spread "$name-hashed" 1)"
	target "$name: % added with hashing off" "$(median "$name-cheap")" '<=' 5
}

# halved NAME OPTION PROGRAM SHAPE: each kernel's gain, predicted from a default recording and measured untraced.
halved() {
	command -v "$3" >/dev/null || { echo "$1: skipped, as $3 was not built" >&2 && return; }
	local round kernel before fast after gain key
	local -A work=([first]="$((FIRST / 2)) $SECOND" [second]="$FIRST $((SECOND / 2))")
	"$3" "$4" 1 1 >/dev/null # PoCL compiles its kernels the first time.
	for ((round = 0; round < ROUNDS; round++)); do
		traced "$2" -- "$3" "$4" "$FIRST" "$SECOND" >/dev/null
		lever gpu --format json trace.lever >gains.json 2>/dev/null
		after=$("$3" "$4" "$FIRST" "$SECOND")
		for kernel in first second; do
			gain=$(jq -e --arg name "$kernel" '.tables.what_if[] | select(.target | startswith($name)).gain' gains.json)
			before=$after
			# shellcheck disable=SC2086 # Two arguments.
			fast=$("$3" "$4" ${work[$kernel]})
			after=$("$3" "$4" "$FIRST" "$SECOND")
			note "$1 $kernel predicted" "100 * $gain"
			# Noise only adds time, so against the mean of the two the median gain would be too high.
			note "$1 $kernel real" "100 * (1 - $fast / $before)"
			note "$1 $kernel real" "100 * (1 - $fast / $after)"
		done
	done
	for kernel in first second; do
		key="$1 $kernel"
		row "$1: $kernel" "$(spread "$key predicted" 1)" "$(spread "$key real" 1)"
		target "$1, $kernel halved: points off" \
			"$(awk "BEGIN { print sqrt(($(median "$key predicted") - $(median "$key real")) ^ 2) }")" '<=' 3
	done
}

build_offload() {
	local libomp=$source/build/libomp-19/usr/lib/llvm-19/lib
	[ -d "$libomp" ] || libomp=/usr/lib/llvm-19/lib
	[ -e "$libomp/libomptarget.so" ] || return 0
	LD_LIBRARY_PATH+=:$libomp
	LIBRARY_PATH=$libomp clang-19 -g -O2 -fopenmp -fopenmp-targets="$(uname -m)-pc-linux-gnu" \
		-idirafter "$libomp/clang/19/include" -L"$libomp" "$source/bench/gpu/offload.c" -o offload
}

# million NAME OPTION PROGRAM HOW: `lever gpu` on that many operations, each with a call of its own.
million() {
	command -v "$3" >/dev/null || { echo "$1: skipped, as $3 was not built" >&2 && return; }
	local round wall mib
	traced "$2" -- "${@:3}" 1000000 >/dev/null
	for ((round = 0; round < ROUNDS; round++)); do
		bench_measure lever gpu trace.lever >analysis 2>/dev/null
		grep -q ' 1,000,... device operations' analysis || { echo "$1: operations are missing" >&2 && exit 1; }
		read -r wall mib < <(tail -n 1 analysis)
		note "$1 s" "$wall"
		note "$1 MiB" "$mib"
	done
	row "$1" "$(spread "$1 s")" "$(typical "$1 MiB" 0)"
	target "A million $1: s" "$(median "$1 s")" '<=' 2
	target "A million $1: MiB" "$(largest "$1 MiB")" '<=' 300
}

for part in ${PARTS:-calls jacobi opencl openmp million}; do
	case $part in
	calls)
		heading Traced 'us added'
		per_call 'acc routine' --openacc ./openacc routine 200000
		per_call 'acc update and its copy' --openacc ./openacc update 200000
		per_call 'acc construct and its kernel' --openacc ./openacc compute 200000
		per_call 'CUDA launch and its kernel' --cuda bench_cuda launch 200000
		per_call 'NVTX range' --nvtx bench_nvtx range 200000
		per_call 'OpenCL call' --opencl bench_opencl argument 200000
		per_call 'OpenCL launch and its kernel' --opencl bench_opencl launch 20000
		;;
	jacobi)
		heading Command 'Untraced, s' '% added, hashing off' 'Hashing on'
		whole ./jacobi
		whole ./fixed
		whole ./jacobi 512 500
		whole ./fixed 512 1000
		;;
	opencl)
		heading 'Halved on PoCL' '% of the run saved, predicted' Measured
		halved 'PoCL, pipeline' --opencl bench_queues pipeline
		halved 'PoCL, fork and join' --opencl bench_queues fork
		;;
	openmp)
		build_offload
		heading 'Halved on the OpenMP device' '% of the run saved, predicted' Measured
		halved 'OpenMP, blocking' --openmp ./offload blocking
		halved 'OpenMP, nowait' --openmp ./offload nowait
		;;
	million)
		heading 'A million' 'lever gpu, s' 'Peak MiB'
		million 'CUDA launches' --cuda bench_cuda launch
		million 'acc constructs' --openacc ./openacc compute
		million 'acc updates' --openacc ./openacc update
		million 'OpenCL launches' --opencl bench_opencl launch
		;;
	esac
done
finish
