#!/usr/bin/env bash
# What tracing device work costs, and how well the replay predicts. Devices are the tests' stand-ins, and PoCL.
set -euo pipefail
source=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=bench/common.sh
. "$source/bench/common.sh"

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

what_if() {
	local round slow fast gain
	for ((round = 0; round < ROUNDS; round++)); do
		traced --openacc --no-hash -- ./openacc steps 400000 >/dev/null
		gain=$(lever gpu --format json trace.lever 2>/dev/null | jq '.tables.what_if[] | select(.kind == "kernel") | .gain')
		slow=$(./openacc steps 400000)
		fast=$(./openacc steps 200000)
		note predicted "100 * $gain"
		note real "100 * (1 - $fast / $slow)"
	done
	heading '% of the run saved' Predicted Measured
	row 'A kernel with half the work' "$(spread predicted 1)" "$(spread real 1)"
}

for part in ${PARTS:-calls jacobi what-if}; do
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
	what-if) what_if ;;
	esac
done
finish
