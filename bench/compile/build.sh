#!/usr/bin/env bash
# Reports on 300 MB of nvcc's traces, against one simdjson pass over them in the same round.
set -euo pipefail
# shellcheck source=bench/common.sh
. "$(dirname "$0")/../common.sh"

command -v nvcc >/dev/null || { echo "build: skipped, since its traces come from nvcc" && exit 0; }
headers=(cuda/std/tuple thrust/complex.h cub/warp/warp_scan.cuh thrust/device_vector.h)
seeds=$BUILD/bench/nvcc-seeds
for header in "${headers[@]}"; do
	name=${header##*/}
	[ ! -e "$seeds/$name.o" ] || continue
	mkdir -p "$seeds"
	echo "#include <$header>" >"$seeds/$name.cu"
	nvcc -arch=sm_80 -c "$seeds/$name.cu" -o "$seeds/$name.o" --fdevice-time-trace="$seeds/$name"
done
root=$(dirname "$(dirname "$(realpath "$(command -v nvcc)")")")

# Each copy has its own source and its own names for Thrust and CUB, as if it instantiated them for
# other types. Plain copies would flatter a reader that remembers names.
for ((copy = 1000; $(du -sb traces 2>/dev/null | cut -f1) + 0 < 300000000; copy++)); do
	mkdir -p traces/$copy
	for seed in "$seeds"/*.json; do
		sed -E "1s/nvcc-seeds/$copy/; s/(THRUST|CUB)_[0-9]{4}/\\1_$copy/g" "$seed" >"traces/$copy/${seed##*/}"
	done
done
mkdir more
for i in 1 2 3 4; do cp -al traces more/$i; done
sync traces/*/*
files=(traces/*/*.json)
megabytes=$(($(du -sb traces | cut -f1) / 1000000))
jq -n '[["total-compilation", "inclusive"], ["file-processing", "exclusive"],
	["scanning-function-body", "inclusive"], ["template-instantiation", "inclusive"]] |
	map({id: .[0], title: .[0], filter: .[0], timing: .[1], sort: "total", top: 15, threshold: 0})' >slices.json

# A reader that skipped events would look fast.
events=$(bench_simdjson --nvcc "${files[@]}" | cut -d' ' -f1)
lever build events traces -f all --scope-filter '' -n 99999999 --output-csv all.csv -o out >/dev/null
awk -F, -v want="$events" 'NR > 1 { n += $(NF - 2) } END { exit n != want }' all.csv ||
	{ echo "lever and simdjson count different numbers of events" >&2 && exit 1; }
names=$(($(wc -l <all.csv) - 1))
rm all.csv

# run KEY TIMES COMMAND...: TIMES is how often it reads the traces. Sets seconds and mib.
run() {
	bench_measure "${@:3}" >result
	read -r seconds mib < <(tail -n 1 result)
	note "rate.$1" "$megabytes * $2 / $seconds"
	note "memory.$1" "$mib"
	note "ratio.$1" "$seconds / $2 / ${peer:-$seconds}"
}

report=(lever build events --repo-root "$root" -o out)
for ((round = 0; round < ROUNDS; round++)); do
	peer=
	run simdjson 1 bench_simdjson --nvcc "${files[@]}"
	peer=$seconds
	run headers 1 "${report[@]}" traces -f file-processing -e
	run templates 1 "${report[@]}" traces -f template-instantiation -e
	run regex 1 "${report[@]}" traces -f 'Scanning|Instantiating'
	run all 1 "${report[@]}" traces -f all -e --scope-filter ''
	fewer=$mib
	run 4x-files 4 "${report[@]}" more -f all -e --scope-filter ''
	note growth "$mib / $fewer"
	run 4-slices 1 "${report[@]}" traces --slices slices.json
	run one-thread 1 env LEVER_THREADS=1 "${report[@]}" traces --slices slices.json
	run compared 2 "${report[@]}" traces --slices slices.json --baseline-dir more/1
	run summary 1 lever build summary traces
	run diff 2 lever build diff more/1 traces
done

declare -A labels=([simdjson]=simdjson [headers]='events, headers' [templates]='events, templates'
	[regex]='events, a regex' [all]='events, every event' [4x-files]='The same, on four times the files'
	[4-slices]='events, four slices' [compared]='The same, with a baseline'
	[one-thread]='The same, with no baseline and on one thread' [summary]=summary [diff]=diff)
heading "$megabytes MB, ${#files[@]} files, $events events, $names names" MB/s 'Peak MiB' "Time a byte, over simdjson's"
for key in simdjson headers templates regex all 4x-files 4-slices compared one-thread summary diff; do
	row "${labels[$key]}" "$(typical "rate.$key" 0)" "$(printf %.0f "$(largest "memory.$key")")" "$(spread "ratio.$key")"
done
reports=(headers templates regex all 4-slices compared summary diff)
for key in "${reports[@]}"; do
	note slowest "$(median "ratio.$key")"
	note fattest "$(largest "memory.$key")"
done
echo
target "the slowest report's wall time, over simdjson's" "$(largest slowest)" '<=' 2
target 'the most memory that any took, in MiB' "$(largest fattest)" '<=' 100
target 'memory for four times the files, over that for these' "$(median growth)" '<=' 1.1
finish
