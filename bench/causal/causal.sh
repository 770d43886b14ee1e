#!/usr/bin/env bash
# Predictions against the truth. It takes about an hour; these narrow it:
#   ENGINES="user kernel coz"  WORKLOADS="pipe join"  SECONDS_EACH=10
sources=$(realpath "$(dirname "$0")")
# shellcheck source=bench/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=bench/causal/common.sh
. "$sources/common.sh"

: "${SECONDS_EACH:=10}" "${TRUTH_SECONDS:=3}"
for_both='barrier-capped barrier-fine barrier-flat sleep condition semaphore futex mutex rwlock contention
	join crowded crowded-free alone bystander phases pipe socket-poll eventfd-epoll latency waitpid file-read file-sync
	file-sync-slow openmp-serial openmp-barrier'
for_kernel='kernel-linear kernel-capped kernel-flat raw-futex apart timer-wait'

program_for() {
	if [ "$1" = raw-futex ]; then echo causal_workload_static; else echo causal_workload; fi
}

# fixed WORKLOAD: the option that names its target.
fixed() {
	case $1 in
	kernel-*) echo "--fixed-kernel=getrandom" ;;
	timer-wait) echo "--fixed-wait=$(line_of wait)" ;;
	bystander) echo "--fixed-line=$(line_of bystander)" ;;
	file-read) echo "--fixed-line=$(line_of read)" ;;
	*) echo "--fixed-line=$(line_of spin)" ;;
	esac
}

truth() {
	[ "$1" != apart ] || causal_workload apart-server 0 &
	"$(program_for "$1")" "$1" "$TRUTH_SECONDS" "$2"
	wait
}

# predict ENGINE WORKLOAD SPEEDUP: the gain and the ends of its interval, in percent.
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
	else
		"${run[@]}" -- "$(program_for "$2")" "$2" "$SECONDS_EACH" >/dev/null
	fi 2>log || cat log >&2
	lever causal report --format json | jq -r '.tables.targets[0] | [.gain, .gain_low, .gain_high] |
		map(. // 9.99 | . * 100) | join(" ")'
}

# Coz needs a run of its own for a baseline, which the three speedups share. Its viewer's formula is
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
	local cost low high
	if [ "$1" = coz ]; then
		cost=$(coz_run "$2" "$3")
		[[ $cost && $baseline ]] || { gain=none && return; }
		gain=$(awk "BEGIN { print 100 * (1 - $cost / $baseline) }")
	else
		read -r gain low high < <(predict "$1" "$2" "$3")
		: "${gain:=999}" "${low:=999}"
		note "$1.covered" "100 * ($4 >= $low && $4 <= ${high:-999})"
	fi
	note "$1" "sqrt(($gain - $4) ^ 2)"
	gain=$(printf %.1f "$gain")
}

# shellcheck disable=SC2086 # A column for each.
heading 'Gain in %, at 25 / 50 / 75%' Truth $ENGINES
for workload in ${WORKLOADS:-$for_both $for_kernel}; do
	engines=$ENGINES
	[[ " $for_kernel " != *" $workload "* ]] || engines=$(grep -o kernel <<<"$ENGINES") || continue
	[[ $engines != *coz* ]] || baseline=$(coz_run "$workload" 0)
	declare -A gains=()
	for speedup in 25 50 75; do
		true_gain=$(truth "$workload" $speedup)
		gains[truth]+=" / $(printf %.1f "$true_gain")"
		for engine in $engines; do
			measure "$engine" "$workload" $speedup "$true_gain"
			gains[$engine]+=" / $gain"
		done
	done
	cells=("$workload")
	for column in truth $ENGINES; do cells+=("${gains[$column]# / }"); done
	row "${cells[@]}"
done

heading 'Error, in points' Predictions Mean Worst
for engine in $ENGINES; do
	row "$engine" "$(wc -l <"values.$engine")" "$(printf %.1f "$(mean "$engine")")" "$(printf %.1f "$(largest "$engine")")"
	[ "$engine" != coz ] || continue
	target "$engine engine: mean error, points" "$(mean "$engine")" '<=' 3
	target "$engine engine: worst error, points" "$(largest "$engine")" '<=' 5
	target "$engine engine: 95% intervals that hold the truth, %" "$(mean "$engine.covered")" '>=' 88
done
finish
