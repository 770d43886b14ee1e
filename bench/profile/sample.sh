#!/usr/bin/env bash
# What `lever record --sample` adds to a command's wall time, with each sampler.
set -euo pipefail
# shellcheck source=bench/common.sh
. "$(dirname "$0")/../common.sh"

head -c 4M "$(type -P cmake)" >data
names=('Start-up and exit' 'Two busy processes' 'A pipe, in blocks of 4 KiB' '400 short processes')
# shellcheck disable=SC2016 # The inner shell expands them.
commands=(true 'gzip -9 <data >/dev/null & gzip -9 <data >/dev/null; wait'
	'dd if=/dev/zero bs=4k count=100000 status=none | md5sum >/dev/null'
	'for i in $(seq 400); do /bin/true; done')

for ((round = 0; round < ROUNDS; round++)); do
	for i in "${!commands[@]}"; do
		for sampler in none perf timer; do
			prefix=(lever record --sample --)
			[ $sampler = none ] && prefix=()
			start=$EPOCHREALTIME
			LEVER_SAMPLER=$sampler "${prefix[@]}" sh -c "${commands[i]}" 2>/dev/null
			note "$sampler.$i" "($EPOCHREALTIME - $start) * 1000"
		done
	done
done

heading 'Wall time, ms' 'Without lever' 'From outside' 'From within, by timers'
for i in "${!commands[@]}"; do
	row "${names[i]}" "$(typical "none.$i" 0)" "$(typical "perf.$i" 0)" "$(typical "timer.$i" 0)"
done
finish
