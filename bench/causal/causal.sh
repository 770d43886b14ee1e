#!/usr/bin/env bash
# Predictions against the truth. It takes about an hour; these narrow it:
#   ENGINES="user kernel coz"  WORKLOADS="pipe join sqlite"  SPEEDUPS="25 50 75"  SECONDS_EACH=10  TRUTH_SECONDS=3
# With KEEP=FOLDER, each row is stored there and never measured again, so a run can be made in parts.
[ -z "${KEEP:-}" ] || { mkdir -p "$KEEP" && KEEP=$(realpath "$KEEP"); } || exit 1
sources=$(realpath "$(dirname "$0")")
# shellcheck source=bench/common.sh
. "$(dirname "$0")/../common.sh"
# shellcheck source=bench/causal/common.sh
. "$sources/common.sh"

: "${SECONDS_EACH:=10}" "${TRUTH_SECONDS:=3}" "${SPEEDUPS:=25 50 75}" "${KEEP:=.}"
# A shared host changes what a speedup gains within seconds. So each prediction is from several
# short runs, and the truth is measured before and after each of them.
slices=$(((SECONDS_EACH + 1) / 2))
slice_seconds=$(awk "BEGIN { print $SECONDS_EACH / $slices }")
truth_seconds=$(awk "BEGIN { print $TRUTH_SECONDS / ($slices + 1) }")
for_both='barrier-capped barrier-fine barrier-flat sleep condition semaphore futex mutex rwlock contention
	busy-lock join crowded crowded-free alone bystander phases pipe socket-poll eventfd-epoll latency waitpid file-read
	file-sync file-sync-slow openmp-serial openmp-barrier timer-wait'
for_kernel='kernel-linear kernel-capped kernel-flat raw-futex apart'
# Debian's programs and libraries. Of these, only Redis and SQLite played a part in setting the intervals.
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

# truth WORKLOAD SPEEDUP: one slice of it. Each line is a gain, in percent.
truth() {
	if is_real "$1"; then
		# timeout passes a signal on to every process of the program.
		timeout 1h "$sources/real/program" "$1" 2>log &
		# Its stretches are several times as long as a workload's.
		causal_truth "$(awk "BEGIN { print 4 * $truth_seconds }")" "$2" || cat log >&2
		kill $!
		wait
		return
	fi
	[ "$1" != apart ] || causal_workload apart-server 0 &
	"$(program_for "$1")" "$1" "$truth_seconds" "$2"
	wait
}

# experiment ENGINE WORKLOAD SPEEDUP: add one slice to ENGINE.coz.
experiment() {
	local run=(lever causal run --engine "$1" "$(fixed "$2")" --fixed-speedup "$3" -o "$1.coz")
	if [ "$2" = apart ]; then
		causal_workload apart-server 0 &
		local server=$!
		causal_workload apart "$(awk "BEGIN { print $slice_seconds + 1 }")" >/dev/null &
		sleep 0.2
		"${run[@]}" --pid $server --pid $! --progress round_done --duration "$slice_seconds"
		wait
	elif is_real "$2"; then
		"${run[@]}" --duration "$slice_seconds" -- "$sources/real/program" "$2"
	else
		"${run[@]}" -- "$(program_for "$2")" "$2" "$slice_seconds" >/dev/null
	fi 2>log || cat log >&2
}

# prediction ENGINE: the gain and the ends of its interval, in percent; or nothing, if lever gives
# no curve.
prediction() {
	lever causal report --format json "$1.coz" 2>log | jq -r '.tables.curves[0] // empty |
		[.gain, .gain_low, .gain_high] | map(. // 9.99 | . * 100) | join(" ")'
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

# coz_prediction WORKLOAD SPEEDUP
coz_prediction() {
	[ -e "baseline.$1" ] || coz_run "$1" 0 >"baseline.$1"
	local cost baseline
	cost=$(coz_run "$1" "$2") baseline=$(<"baseline.$1")
	[[ -z $cost || -z $baseline ]] || awk "BEGIN { print 100 * (1 - $cost / $baseline) }"
}

# measure WORKLOAD SPEEDUP ENGINE...: a line with the truth, and one for each engine.
measure() {
	local engine slice
	rm -f ./*.coz
	truth "$1" "$2" >values.truth
	for ((slice = 0; slice < slices; slice++)); do
		for engine in "${@:3}"; do
			[ "$engine" = coz ] || experiment "$engine" "$1" "$2"
		done
		truth "$1" "$2" >>values.truth
	done
	[ -s values.truth ] || { echo "the truth of $1 could not be measured" >&2 && return 1; }
	echo "truth $(median truth)"
	for engine in "${@:3}"; do
		echo "$engine $(if [ "$engine" = coz ]; then coz_prediction "$1" "$2"; else prediction "$engine"; fi)"
	done
}

# score WORKLOAD ENGINE TRUTH [GAIN [LOW HIGH]]: note a prediction's error.
score() {
	local key keys=("$2")
	! is_real "$1" || keys+=("$2.real")
	for key in "${keys[@]}"; do
		note "$key.given" "100 * ($# > 3)"
		(($# < 4)) || note "$key" "sqrt(($4 - $3) ^ 2)"
		(($# < 6)) || note "$key.covered" "100 * ($3 >= $5 && $3 <= $6)"
	done
}

# shellcheck disable=SC2086 # A column for each.
heading "Gain in %, at ${SPEEDUPS// / \/ }%" Truth $ENGINES
for workload in ${WORKLOADS:-$for_both $for_kernel $real}; do
	engines=$ENGINES
	[[ " $for_kernel " != *" $workload "* ]] || engines=$(grep -o kernel <<<"$ENGINES") || continue
	! is_real "$workload" || engines=${engines/coz/}
	declare -A gains=()
	for speedup in $SPEEDUPS; do
		kept=$KEEP/$workload.$speedup
		# shellcheck disable=SC2086 # An argument for each.
		[ -e "$kept" ] || { measure "$workload" "$speedup" $engines >measured && mv measured "$kept"; } || exit 1
		while read -r column gain low high; do
			gains[$column]+=" / $(if [ -n "$gain" ]; then printf %.1f "$gain"; else echo none; fi)"
			# shellcheck disable=SC2086 # They may be missing.
			if [ "$column" = truth ]; then true_gain=$gain; else score "$workload" "$column" "$true_gain" $gain $low $high; fi
		done <"$kept"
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
