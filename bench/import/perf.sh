#!/usr/bin/env bash
# `lever summary` on perf.data, against `perf report` on the same file: their shares, and their times.
set -euo pipefail
# shellcheck source=bench/common.sh
. "$(dirname "$0")/../common.sh"

# lever itself is the program with debug information. sqlite3 is stripped, and its library is not.
bench_nested_json 40 >trace.json
own='for i in 1 2 3; do lever export trace.json --to json.gz -o /dev/null; done'
query='with recursive n(i) as (select 1 union all select i + 1 from n limit 1500000)
	select count(distinct hex(i * 7919 % 1000003)) from n'
perf record -q -e cpu-clock -o flat.data -- sh -c "$own"
perf record -q -e cpu-clock -g -o frames.data -- sh -c "$own"
perf record -q -e cpu-clock -F 1000 --call-graph dwarf -o dwarf.data -- sh -c "$own"
perf record -q -e cpu-clock -g -o sqlite.data -- sqlite3 :memory: "$query" >/dev/null

# The largest difference in any function's share, in points. Left out are perf's rows for bare addresses,
# and those that lever names otherwise: NAME@plt, and NAME@VERSION for an obsolete alias.
disagreement() {
	perf report -i "$1" --stdio --no-children -g none -F overhead,sym 2>/dev/null >theirs
	lever summary --format json "$1" | jq -r '.tables.functions[] | "\(.name) \(.share * 100)"' |
		awk 'NR == FNR { if ($1 ~ /%$/ && $3 !~ /^0x|^[^@]*@[^@]*$/) { sub(/@@.*/, "", $3); theirs[$3] += $1; named += $1 }; next }
			{ ours[$1] += $NF }
			END { for (name in theirs) { gap = theirs[name] - ours[name]; gap = gap < 0 ? -gap : gap; most = gap > most ? gap : most }
				print named ? most + 0 : 100 }' theirs -
}

seconds() {
	bench_measure "$@" 2>/dev/null </dev/null | tail -n 1 | cut -d' ' -f1
}

declare -A names=([flat]='No call graphs' [frames]='-g' [dwarf]='--call-graph dwarf' [sqlite]='-g, of sqlite3')
heading Recording Samples 'perf report, s' 'lever summary, s' "lever's time, over perf's" 'Shares differ by, points'
for key in flat frames dwarf sqlite; do
	for ((round = 0; round < ROUNDS; round++)); do
		theirs=$(seconds perf report -i $key.data --stdio --no-inline)
		ours=$(seconds lever summary $key.data)
		note "theirs.$key" "$theirs"
		note "ours.$key" "$ours"
		note "ratio.$key" "$ours / $theirs"
	done
	gap=$(disagreement $key.data)
	note ratios "$(median "ratio.$key")"
	note gaps "$gap"
	row "${names[$key]}" "$(lever summary --format json $key.data | jq '.tables.program[0].samples')" \
		"$(typical "theirs.$key" 3)" "$(typical "ours.$key" 3)" "$(spread "ratio.$key")" "$(printf %.2f "$gap")"
done
target "lever's time over perf's, at worst" "$(largest ratios)" '<' 1
target "a function's share against perf's, in points at worst" "$(largest gaps)" '<=' 1
finish
