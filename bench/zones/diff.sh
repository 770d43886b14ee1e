#!/usr/bin/env bash
# Whether `lever diff` keeps quiet about an unchanged program, and finds a real slowdown. Each side's
# five runs are taken one after another, which is how people do it and the harder case.
set -euo pipefail
# shellcheck source=bench/common.sh
. "$(dirname "$0")/../common.sh"

trials=20 quiet=0 found=0 quiet_single=0 found_single=0

changes() {
	lever diff --format csv "$1" "$2" 2>/dev/null | awk -F, 'NR > 1 && $6 != "noise" { print $1, $6 }'
}

for ((trial = 0; trial < trials; trial++)); do
	for side in base:0 same:0 slower:20; do
		mkdir "${side%:*}"
		for run in 1 2 3 4 5; do
			lever record -o "${side%:*}/$run.lever" -- bench_workload "${side#*:}" &>/dev/null
		done
	done
	verdicts=$(changes base same)
	[ -n "$verdicts" ] || quiet=$((quiet + 1))
	verdicts=$(changes base slower)
	[[ $verdicts != *'hash worse'* ]] || found=$((found + 1))
	verdicts=$(changes base/1.lever same/1.lever)
	[ -n "$verdicts" ] || quiet_single=$((quiet_single + 1))
	verdicts=$(changes base/1.lever slower/1.lever)
	[[ $verdicts != *'hash worse'* ]] || found_single=$((found_single + 1))
	rm -r base same slower
done

heading "Runs a side, in $trials trials" 'Unchanged: no change reported' 'Slower: that zone found'
row 5 $quiet $found
row 1 $quiet_single $found_single
target 'five runs a side, unchanged: trials with no change reported' $quiet '>=' 19
target 'one zone 20% slower: trials in which it was found' $found '>=' 19
finish
