#!/usr/bin/env bash
# Predictions against the truth. It takes about an hour; these narrow it:
#   ENGINES="user kernel coz"  WORKLOADS="pipe join sqlite"  SPEEDUPS="25 50 75"  SECONDS_EACH=10  TRUTH_SECONDS=3
sources=$(realpath "$(dirname "$0")")
# shellcheck source=bench/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=bench/causal/common.sh
. "$sources/common.sh"

: "${SECONDS_EACH:=10}" "${TRUTH_SECONDS:=3}" "${SPEEDUPS:=25 50 75}"
for_both='barrier-capped barrier-fine barrier-flat sleep condition semaphore futex mutex rwlock contention
	join crowded crowded-free alone bystander phases pipe socket-poll eventfd-epoll latency waitpid file-read file-sync
	file-sync-slow openmp-serial openmp-barrier timer-wait'
for_kernel='kernel-linear kernel-capped kernel-flat raw-futex apart'
# Debian's programs and libraries. Of these, only Redis played a part in setting the intervals.
real='sqlite leveldb redis pigz pbzip2 xz'

is_real() {
	[[ " $real " == *" $1 "* ]]
}

program_for() {
	if [ "$1" = raw-futex ]; then echo causal_workload_static; else echo causal_workload; fi
}

# fixed WORKLOAD: the option that names its target.
fixed() {
	! is_real "$1" || { echo --fixed-function=added_work && return; }
	case $1 in
	kernel-*) echo "--fixed-kernel=getrandom" ;;
	timer-wait) echo "--fixed-wait=$(line_of wait)" ;;
	bystander) echo "--fixed-line=$(line_of bystander)" ;;
	file-read) echo "--fixed-line=$(line_of read)" ;;
	*) echo "--fixed-line=$(line_of spin)" ;;
	esac
}

truth() {
	if is_real "$1"; then
		# timeout passes a signal on to every process of the program.
		timeout 1h "$sources/real/program" "$1" 2>log &
		# Its stretches are several times as long as a workload's.
		causal_truth "$(awk "BEGIN { print 4 * $TRUTH_SECONDS }")" "$2" || cat log >&2
		kill $!
		wait
		return
	fi
	[ "$1" != apart ] || causal_workload apart-server 0 &
	"$(program_for "$1")" "$1" "$TRUTH_SECONDS" "$2"
	wait
}

# predict ENGINE WORKLOAD SPEEDUP: the gain and the ends of its interval, in percent; or
# nothing, if lever gives no curve.
predict() {
	local run=(lever causal run --engine "$1" "$(fixed "$2")" --fixed-speedup "$3")
	rm -f profile.coz
	if [ "$2" = apart ]; then
		causal_workload apart-server 0 &
		local server=$!
		causal_workload apart $((SECONDS_EACH + 1)) >/dev/null &
		sleep 0.2
		"${run[@]}" --pid $server --pid $! --progress round_done --duration "$SECONDS_EACH"
		wait
	elif is_real "$2"; then
		"${run[@]}" --duration "$SECONDS_EACH" -- "$sources/real/program" "$2"
	else
		"${run[@]}" -- "$(program_for "$2")" "$2" "$SECONDS_EACH" >/dev/null
	fi 2>log || cat log >&2
	lever causal report --format json | jq -r '.tables.curves[0] // empty | [.gain, .gain_low, .gain_high] |
		map(. // 9.99 | . * 100) | join(" ")'
}

# Coz needs a run of its own for a baseline, which the speedups share. Its viewer's formula is
# applied to all the experiments.
coz_run() {
	timeout -k 1 $((SECONDS_EACH * 2)) coz run "$(fixed "$1")" --fixed-speedup "$2" -o "coz.$2" \
		--- causal_workload_coz "$1" "$(awk "BEGIN { print $SECONDS_EACH * 0.75 }")" &>/dev/null
	awk -F'[\t=]' '$1 == "experiment" { length_ns = $7 }
		$1 == "throughput-point" { cost += length_ns; visits += $5 }
		$1 == "latency-point" { cost += length_ns * $9; visits += $5 }
		END { if (visits > 0 && cost > 0) print cost / visits }' "coz.$2" 2>/dev/null
	rm -f "coz.$2"
}

# measure ENGINE WORKLOAD SPEEDUP TRUTH: sets `gain`, and notes its error.
measure() {
	local cost low high rows=$1 key
	! is_real "$2" || rows+=" $1.real"
	gain=
	if [ "$1" = coz ]; then
		cost=$(coz_run "$2" "$3")
		[[ -z $cost || -z $baseline ]] || gain=$(awk "BEGIN { print 100 * (1 - $cost / $baseline) }")
	else
		read -r gain low high < <(predict "$1" "$2" "$3")
	fi
	for key in $rows; do
		note "$key.given" "100 * (${#gain} > 0)"
		[ -n "$gain" ] || continue
		note "$key" "sqrt(($gain - $4) ^ 2)"
		[ "$1" = coz ] || note "$key.covered" "100 * ($4 >= $low && $4 <= $high)"
	done
	if [ -n "$gain" ]; then gain=$(printf %.1f "$gain"); else gain=none; fi
}

# shellcheck disable=SC2086 # A column for each.
heading "Gain in %, at ${SPEEDUPS// / \/ }%" Truth $ENGINES
for workload in ${WORKLOADS:-$for_both $for_kernel $real}; do
	engines=$ENGINES
	[[ " $for_kernel " != *" $workload "* ]] || engines=$(grep -o kernel <<<"$ENGINES") || continue
	! is_real "$workload" || engines=${engines/coz/}
	[[ $engines != *coz* ]] || baseline=$(coz_run "$workload" 0)
	declare -A gains=()
	for speedup in $SPEEDUPS; do
		true_gain=$(truth "$workload" "$speedup")
		: "${true_gain:?the truth of $workload could not be measured}"
		gains[truth]+=" / $(printf %.1f "$true_gain")"
		for engine in $engines; do
			measure "$engine" "$workload" "$speedup" "$true_gain"
			gains[$engine]+=" / $gain"
		done
	done
	cells=("$workload")
	for column in truth $ENGINES; do cells+=("${gains[$column]# / }"); done
	row "${cells[@]}"
done

# figure KEY FUNCTION: to one decimal, or nothing if there are no values.
figure() {
	[ ! -e "values.$1" ] || printf %.1f "$("$2" "$1")"
}

heading 'Error, in points' Predictions 'Given a curve, %' Mean Worst 'Intervals that hold the truth, %'
for engine in $ENGINES; do
	for key in "$engine" "$engine.real"; do
		[ -e "values.$key.given" ] || continue
		row "${key/.real/, on real programs}" "$(wc -l <"values.$key.given")" "$(figure "$key.given" mean)" \
			"$(figure "$key" mean)" "$(figure "$key" largest)" "$(figure "$key.covered" mean)"
	done
	[[ $engine != coz && -e values.$engine.given ]] || continue
	target "$engine engine: predictions given a curve, %" "$(mean "$engine.given")" '>=' 90
	[ -e "values.$engine" ] || continue
	target "$engine engine: mean error, points" "$(mean "$engine")" '<=' 2
	target "$engine engine: worst error, points" "$(largest "$engine")" '<=' 6
	target "$engine engine: 95% intervals that hold the truth, %" "$(mean "$engine.covered")" '>=' 90
	[ ! -e "values.$engine.real" ] ||
		target "$engine engine: the same, on real programs, %" "$(mean "$engine.real.covered")" '>=' 90
done
finish
