#!/usr/bin/env bash
# How closely `lever profile`, as an ordinary user, agrees with perf and with the kernel's own counts, on
# three real threaded programs. perf watches the same run, since the time that page faults take varies by
# many points from one run to the next. It needs root, for perf to see the kernel.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
: "${ROUNDS:=3}"
# shellcheck source=bench/common.sh
. "$here/../common.sh"

chmod 777 .
head -c 32M "$(realpath "$(type -P node)")" >code
shuf -i 1-4000000 >numbers
commands=('pbzip2 -p2 -c code' 'pigz -p 2 -c code code' 'sort --parallel=2 -S 500M numbers')
measures=(functions share states running sampled)

for ((round = 0; round < ROUNDS; round++)); do
	for i in "${!commands[@]}"; do
		read -ra words <<<"${commands[i]}"
		rm -f perf.data trace.lever
		LC_ALL=C perf record -q -N -o perf.data -e task-clock -F 999 --call-graph dwarf -- \
			setpriv --reuid=65534 --regid=65534 --clear-groups lever profile -- "${words[@]}" >/dev/null 2>log
		read -ra figures < <(/usr/bin/python3 "$here/against_perf.py" "${words[0]}")
		for j in "${!measures[@]}"; do
			note "${measures[j]}.$i" "${figures[j]}"
			note "${measures[j]}" "${figures[j]}"
		done
	done
done

heading 'Largest difference in any round' 'Functions over 1%' "A function's share from perf's, points" \
	"A thread's states from its life, %" 'Time running from rusage, %' 'Time in samples from rusage, %'
for i in "${!commands[@]}"; do
	figures=()
	for figure in "${measures[@]:1}"; do
		figures+=("$(printf %.1f "$(largest "$figure.$i")")")
	done
	row "${commands[i]%% *}" "$(typical "functions.$i" 0)" "${figures[@]}"
done
target "A function's share, points" "$(largest share)" '<=' 3
target "A thread's states, %" "$(largest states)" '<=' 1
target 'Time running, %' "$(largest running)" '<=' 3
target 'Time in samples, %' "$(largest sampled)" '<=' 3
finish
