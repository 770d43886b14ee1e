#!/usr/bin/env bash
# The whole of `lever summary` on Chrome JSON, against one simdjson pass in the same round.
set -euo pipefail
# shellcheck source=bench/common.sh
. "$(dirname "$0")/../common.sh"

bench_nested_json 200 >200.json
bench_nested_json 2000 >2000.json
mkdir many
for i in $(seq 100); do bench_nested_json 2 >"many/$i.json"; done
sync ./*.json many/*

# A reader that skipped events would look fast.
events=$(bench_simdjson 200.json | cut -d' ' -f1)
lever summary --format csv 200.json | awk -F, -v want="$events" 'NR > 1 { n += $2 } END { exit n != want }' ||
	{ echo "lever and simdjson count different numbers of events" >&2 && exit 1; }

# run KEY MEGABYTES COMMAND...: sets seconds.
run() {
	bench_measure "${@:3}" >result
	read -r seconds mib < <(tail -n 1 result)
	note "rate.$1" "$2 / $seconds"
	note "memory.$1" "$mib"
	note "ratio.$1" "$seconds / $2 / (${peer:-$seconds} / 200)"
}

for ((round = 0; round < ROUNDS; round++)); do
	peer=
	run simdjson 200 bench_simdjson 200.json
	peer=$seconds
	run lever 200 lever summary 200.json
	small=$seconds
	run one-thread 200 env LEVER_THREADS=1 lever summary 200.json
	run 100-files 200 lever summary many
	run 2-GB 2000 lever summary 2000.json
	note growth "$seconds / 10 / $small"
done

declare -A names=([simdjson]=simdjson [lever]='lever summary' [one-thread]='On one thread'
	[100-files]='As 100 files' [2-GB]='2 GB')
heading "200 MB, $events events" MB/s 'Peak MiB' "Time a byte, over simdjson's"
for key in simdjson lever one-thread 100-files 2-GB; do
	row "${names[$key]}" "$(typical rate.$key 0)" "$(printf %.0f "$(largest memory.$key)")" "$(spread ratio.$key)"
done
target "lever summary's wall time, over simdjson's" "$(median ratio.lever)" '<=' 0.6
target "its memory at worst, over the file's size" \
	"$(awk "BEGIN { print $(largest memory.lever) * 1048576 / $(stat -c %s 200.json) }")" '<=' 0.5
target 'time a byte at 2 GB, over that at 200 MB' "$(median growth)" '<=' 1.3
finish
