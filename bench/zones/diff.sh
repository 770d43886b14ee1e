#!/usr/bin/env bash
# Whether `lever diff` and `lever compare` keep quiet about an unchanged program, and find a real
# slowdown. For `lever diff`, each side's runs are taken one after another, which is how people do it
# and the harder case. PARTS chooses among "compare diff zones". SAME_DURATION cuts short
# compare's trials of an unchanged program, which take the longest.
set -euo pipefail
# shellcheck source=bench/common.sh
. "$(dirname "$0")/../common.sh"

: "${PARTS:=compare diff zones}" "${TRIALS:=20}"
wanted=$(((TRIALS * 19 + 19) / 20))
programs=(sqlite3 gzip xz)

# The inputs for 100%, 110% and 190% of the work. The time is about in proportion.
for percent in 100 110 190; do
	seq $((700 * percent)) >gzip.$percent
	seq $((700 * percent)) | rev >xz.$percent
	echo "with recursive c(x) as (select 1 union all select x + 1 from c where x < $((400 * percent)))
		select count(*), max(printf('%08x', x * 2654435761 % 4294967296)) from c;" >sqlite3.$percent
done

# command_of TRIAL PERCENT: sets `words`. The trials take the programs in turn.
command_of() {
	case ${programs[$1 % ${#programs[@]}]} in
	sqlite3) words=(sqlite3 -init "sqlite3.$2" :memory:) ;;
	gzip) words=(gzip -c "gzip.$2") ;;
	xz) words=(xz -0 -c "xz.$2") ;;
	esac
}

# verdicts ARGUMENT...: what lever says has changed, in the program or in any part.
verdicts() {
	lever "$@" --format json 2>log >result || { cat log >&2 && return 1; }
	jq -r '.tables | (.program + .changes)[] | select(.verdict != "noise" and .verdict != "unknown") |
		"\(.name) \(.verdict)"' result
}

# note_whether KEY TEST...: count a trial in which the test holds.
note_whether() {
	if "${@:2}"; then note "$1" 1; else note "$1" 0; fi
}

total() {
	awk '{ sum += $1 } END { print sum }' "values.$1"
}

# shellcheck disable=SC2317 # note_whether runs it.
has() {
	grep -qxE "$1" <<<"$2"
}

# shellcheck disable=SC2317 # So it does this.
fails_gate() {
	! lever diff "$@" --fail-over 10 &>/dev/null
}

# record_runs FOLDER COUNT ARGUMENT...
record_runs() {
	mkdir "$1"
	for ((run = 1; run <= $2; run++)); do
		lever record -o "$1/$run.lever" "${@:3}" &>/dev/null </dev/null
	done
}

# diff_of COUNT BEFORE AFTER: the verdicts for the first COUNT runs of each folder.
diff_of() {
	rm -rf first second && mkdir first second
	for ((run = 1; run <= $1; run++)); do
		ln "$2/$run.lever" first && ln "$3/$run.lever" second
	done
	verdicts diff first second
}

bench_compare() {
	local base found percent limit
	for ((trial = 0; trial < TRIALS; trial++)); do
		command_of $trial 100 && base=${words[*]}
		for percent in 100 110; do
			command_of $trial $percent
			limit=${SAME_DURATION-} && ((percent == 100)) || limit=
			found=$(verdicts compare --profiles 0 ${limit:+--duration "$limit"} "$base" "${words[*]}")
			note_whether quiet.$percent test -z "$found"
			note_whether worse.$percent has '(wall|cpu) worse' "$found"
			note rounds.$percent "$(jq '.tables.program[1].baseline_runs' result)"
			note change.$percent "100 * $(jq '.tables.program[1].change' result)"
		done
	done
	heading "\`lever compare\`, in $TRIALS trials" 'No change reported' 'Found slower' Rounds 'CPU time, change in %'
	row 'The same command' "$(total quiet.100)" "$(total worse.100)" "$(spread rounds.100 0)" "$(spread change.100 1)"
	row '10% more input' "$(total quiet.110)" "$(total worse.110)" "$(spread rounds.110 0)" "$(spread change.110 1)"
	target 'compare, unchanged: trials with no change reported' "$(total quiet.100)" '>=' $wanted
	target 'compare, 10% slower: trials in which it was found' "$(total worse.110)" '>=' $wanted
}

bench_diff() {
	local counts=(1 2 3 5 8) count found
	for ((trial = 0; trial < TRIALS; trial++)); do
		command_of $trial 100
		record_runs base 8 --sample -- "${words[@]}"
		record_runs same 8 --sample -- "${words[@]}"
		command_of $trial 190
		record_runs slower 5 --sample -- "${words[@]}"
		for count in "${counts[@]}"; do
			found=$(diff_of "$count" base same)
			note_whether "same.$count" test -z "$found"
			[ -z "$found" ] || echo "false alarm, $count a side, ${words[0]}: ${found//$'\n'/, }" >&2
		done
		diff_of 5 base slower >/dev/null
		note_whether tripped fails_gate first second
		diff_of 5 base same >/dev/null
		note_whether tripped_wrongly fails_gate first second
		rm -r base same slower
	done
	heading "\`lever diff\`: sampled runs a side, in $TRIALS trials" 'Unchanged: no change reported' '90% more input: the gate fails'
	for count in "${counts[@]}"; do
		row "$count" "$(total "same.$count")" "$( ((count != 5)) || total tripped)"
		target "diff, $count a side, unchanged: trials with no change reported" "$(total "same.$count")" '>=' $wanted
	done
	target 'diff, 5 a side, unchanged: trials in which the gate failed' "$(total tripped_wrongly)" '<=' $((TRIALS - wanted))
	target 'diff, 5 a side, 90% slower: trials in which the gate failed' "$(total tripped)" '>=' $wanted
}

bench_zones() {
	local count found
	for ((trial = 0; trial < TRIALS; trial++)); do
		record_runs base 5 -- bench_workload 0
		record_runs same 5 -- bench_workload 0
		record_runs slower 5 -- bench_workload 20
		for count in 5 1; do
			found=$(diff_of $count base same)
			note_whether zones.$count test -z "$found"
			[ -z "$found" ] || echo "false alarm, $count a side: ${found//$'\n'/, }" >&2
			found=$(diff_of $count base slower)
			note_whether hash.$count has 'hash worse' "$found"
		done
		rm -r base same slower
	done
	heading "\`lever diff\`: runs with zones a side, in $TRIALS trials" 'Unchanged: no change reported' 'Slower: that zone found'
	for count in 5 1; do
		row $count "$(total zones.$count)" "$(total hash.$count)"
		target "zones, $count a side, unchanged: trials with no change reported" "$(total zones.$count)" '>=' $wanted
	done
	target 'one zone 20% slower: trials in which it was found' "$(total hash.5)" '>=' $wanted
}

for part in $PARTS; do
	case $part in
	compare) bench_compare ;;
	diff) bench_diff ;;
	zones) bench_zones ;;
	*) echo "PARTS: '$part' is not one of compare, diff and zones" >&2 && exit 2 ;;
	esac
done
finish
