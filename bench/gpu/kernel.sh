#!/usr/bin/env bash
# What regions add to a kernel in which each lasts 100 clock reads, on Vulkan and OpenCL.
set -euo pipefail
# shellcheck source=bench/common.sh
. "$(dirname "$0")/../common.sh"

pairs=$((ROUNDS * 15))

# record OPTION... -- COMMAND...: its output goes to the file "seconds".
record() {
	lever record -o out "$@" >seconds 2>errors || { cat errors >&2 && exit 1; }
}

figure() {
	lever kernel --format json out 2>errors | jq -e ".tables | select(.kernels[0].lost == 0) | $1"
}

# How many clock reads the region lasted, apart from the one that it holds.
reads() {
	figure ".regions[0].p50_ticks / $read_ticks - 1"
}

declare -A names=([once]='one region, and nothing else' [many]='16 regions' [stepped]='16 loops with steps'
	[summed]='a sum of 16 passes')
heading 'Each invocation has' 'Ticks a read' 'As calibrated' 'Reads a region' 'Time, over that without'
measured=()
for back_end in vulkan opencl; do
	program=bench_kernel_$back_end
	if ! command -v "$program" >/dev/null || ! "$program" once 1 0 1 2>errors; then
		echo "$back_end: skipped, as there is no such device, or lever was built without it" >&2
		missed=1
		continue
	fi
	# The calibration has a loop round its reads, which would make the regions below too long.
	record -- "$program" empty 1 "$pairs" 1
	read_ticks=$(figure '[.launches[] | .total_ticks / .records] | sort | .[length / 2 | floor]')
	calibrated=$(figure '.kernels[0].read_ticks')
	lanes=$(figure '.kernels[0].subgroup_size')
	for kernel in once many stepped summed; do
		n=1000
		for _ in 1 2; do
			record -- "$program" "$kernel" "$n" 3 "$lanes"
			n=$(awk "BEGIN { print int($n * 100 / $(reads)) + 1 }")
		done
		record -- "$program" "$kernel" "$n" "$pairs" "$lanes"
		awk '{ print $1 / $2 }' seconds >"values.$back_end.$kernel"
		row "$back_end: ${names[$kernel]}" "$(printf %.1f "$read_ticks")" "$(printf %.1f "$calibrated")" \
			"$(printf %.0f "$(reads)")" "$(spread "$back_end.$kernel" 3)"
		measured+=("$back_end.$kernel")
		[ "$back_end.$kernel" != vulkan.once ] || plain_n=$n
	done
done

# The layer's own instrumentation, of the shader that has none: one loop, within the entry point.
if [ -n "${plain_n-}" ]; then
	for ((round = 0; round < ROUNDS; round++)); do
		for option in --vulkan --shader-clock; do
			record "$option" -- bench_kernel_vulkan once "$plain_n" 4 1
			lever summary --format json out 2>errors |
				jq '.tables.zones | map(select(.name | startswith("main "))) | map(.min_ns) | min' >"ns$option"
		done
		note layer "$(cat ns--shader-clock) / $(cat ns--vulkan)"
	done
	row 'vulkan: one loop, timed by --shader-clock' '' '' '' "$(spread layer 3)"
fi

for key in "${measured[@]}"; do
	target "${key%.*}: ${names[${key#*.}]}, % added" "$(awk "BEGIN { print ($(median "$key") - 1) * 100 }")" '<=' 5
done
finish
