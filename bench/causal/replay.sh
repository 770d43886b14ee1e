#!/usr/bin/env bash
# One recording's gains against speedups that were really made. It takes about twenty minutes; these narrow it:
#   PARTS="accuracy cores speed"  ENGINES="user kernel"  PROGRAMS="pool pigz"  ROUNDS=5
# With KEEP=FOLDER, truths and recordings stay there and are used again, so that a change to the replay is quick to try.
sources=$(realpath "$(dirname "$0")")
: "${ROUNDS:=5}" "${PARTS:=accuracy cores speed}"
# shellcheck source=bench/common.sh
. "$sources/../common.sh"
# shellcheck source=bench/causal/common.sh
. "$sources/common.sh"
# shellcheck source=tests/mpi/env.sh
. "$sources/../../tests/mpi/env.sh"

shapes='barrier sleep pool queue semaphore mutex counter spinning pipe children event-loop openmp-static
	openmp-dynamic futures atomic-waits'
! command -v replay_ranks >/dev/null || shapes+=' mpi'
unsteady='pbzip2 pigz xz zstd sort x264 lbzip2 plzip'
real="$unsteady make sqlite"
: "${PROGRAMS:=$shapes $real}" "${KEEP:=$PWD}"
ENGINES=${ENGINES/coz/}
export BUILD

# Where they can be, truths are taken with work that keeps a steady pace, as replay/work.h explains.
if [ ! -s "$KEEP/step" ]; then
	for _ in $(seq 9); do note step "$(replay_workload step)"; done
	typical step 0 >"$KEEP/step"
fi
steady=(env "STEP_PS=$(<"$KEEP/step")")

make_inputs() {
	awk 'BEGIN { srand(1); for (i = 0; i < 600000; i++) printf "%x%s", rand() * rand() * 9e5, i % 9 ? " " : "\n" }' >text
	awk 'BEGIN { srand(2); for (i = 0; i < 200000; i++) printf "%020.0f\n", rand() * 1e15 }' >lines
	cat text text text text | head -c $((320 * 240 * 3 * 100 / 2)) >video.yuv
	# shellcheck disable=SC2016 # These are make's variables.
	printf '%s\n' 'all: one two' 'one: $(addprefix a,1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)' \
		'two: $(addprefix b,1 2 3 4 5 6 7 8 9 10)' 'all one two: ; replay_workload link' \
		'a%: ; replay_workload compile' 'b%: ; replay_workload compile' 'Makefile: ;' >Makefile
}

# launch PROGRAM [PREFIX...]
launch() {
	if [ "$1" = mpi ]; then set -- "$1" bounded mpirun -n 2 "${@:2}"; fi
	"${@:2}" "$sources/replay/program" "$1"
}

# seconds PROGRAM [PREFIX...]: how long it takes.
seconds() {
	local start=$EPOCHREALTIME
	launch "$@"
	if [ "$1" = mpi ]; then cat seconds; else awk "BEGIN { print $EPOCHREALTIME - $start }"; fi
}

# steady_truths PROGRAM: at a steady pace, most that can happen to a run makes it longer. So the faster half of each kind counts.
steady_truths() {
	local change times=$KEEP/$1.times
	touch "$times"
	while (($(wc -l <"$times") < 5 * ROUNDS)); do
		for change in FIRST={0,50,90} SECOND={50,90}; do
			echo "$change $(seconds "$1" "${steady[@]}" "$change")"
		done >>"$times"
	done
	sort -k 2g "$times" | awk -v half=$((($(wc -l <"$times") / 5 + 1) / 2)) '++runs[$1] <= half { sum[$1] += $2 }
		END { for (change in sum) if (change != "FIRST=0") print tolower(change), 100 * (1 - sum[change] / sum["FIRST=0"]) }' |
		tr '=' ' ' | sort
}

# paired_truths PROGRAM: a program's own work cannot keep a steady pace. So each changed run is put between two
# unchanged ones, and the median counts.
paired_truths() {
	local change before after changed gains=$KEEP/$1.gains
	touch "$gains"
	while (($(wc -l <"$gains") < 4 * (ROUNDS + 4))); do
		after=${after:-$(seconds "$1" env)}
		for change in {FIRST,SECOND}={50,90}; do
			before=$after changed=$(seconds "$1" env "$change") after=$(seconds "$1" env)
			awk "BEGIN { print tolower(\"$change\"), 100 * (1 - 2 * $changed / ($before + $after)) }"
		done >>"$gains"
	done
	sort -k 1,1 -k 2g "$gains" | awk -v count=$(($(wc -l <"$gains") / 4)) '++runs[$1] == int((count + 1) / 2) { low = $2 }
		runs[$1] == int(count / 2) + 1 { print $1, (low + $2) / 2 }' | tr '=' ' '
}

# recording NAME ENGINE PROGRAM [PREFIX...]: prints its path.
recording() {
	local options=(--engine "$2" -o "$KEEP/$1.lever")
	[ "$3" != mpi ] || options+=(--mpi)
	[ -e "$KEEP/$1.lever" ] || launch "${@:3}" lever profile "${options[@]}" -- 2>log || cat log >&2
	echo "$KEEP/$1.lever"
}

# judge ENGINE PROGRAM: sets `cell`, and notes the errors.
judge() {
	local trace target speedup truth gain low high key keys=$1
	declare -A truth_at_50 gain_at_50
	[[ " $real " != *" $2 "* ]] || keys+=" $1.real"
	trace=$(recording "$2.$1" "$1" "$2")
	cell=
	while read -r target speedup truth; do
		read -r gain low high < <(lever whatif "$trace" --function "${target}_target" --speedup "$speedup" \
			--format json 2>/dev/null | jq -r '.tables.curves[0] // empty | [.gain, .gain_low, .gain_high | . * 100] | join(" ")')
		[ "$speedup" != 50 ] || truth_at_50[$target]=$truth gain_at_50[$target]=${gain:-0}
		for key in $keys; do
			note "$key.given" "100 * (${#gain} > 0)"
			[ -n "$gain" ] || continue
			note "$key" "sqrt(($gain - $truth) ^ 2)"
			note "$key.covered" "100 * ($truth >= $low && $truth <= $high)"
			note "$key.width" "($high - $low) / 2"
		done
		cell+=" / $([ -z "$gain" ] && echo none || printf '%.0f ±%.0f' "$gain" "$(awk "BEGIN { print ($high - $low) / 2 }")")"
	done <"$KEEP/$2.truth"
	cell=${cell# / }
	# The truth itself cannot tell apart two that are within 2 points.
	local lead="(${truth_at_50[first]} - ${truth_at_50[second]})"
	for key in $keys; do
		note "$key.ranked" "100 * ($lead ^ 2 < 4 || $lead * (${gain_at_50[first]} - ${gain_at_50[second]}) > 0)"
	done
}

accuracy() {
	local program engine key name cells
	# shellcheck disable=SC2086 # A list of words.
	heading 'Gain in %: one target at 50 / 90%, then another' Truth $ENGINES
	for program in $PROGRAMS; do
		if [[ " $unsteady " == *" $program "* ]]; then
			paired_truths "$program"
		else
			steady_truths "$program"
		fi >"$KEEP/$program.truth"
		cells=("$program" "$(awk '{ printf "%s%.0f", (NR > 1 ? " / " : ""), $3 }' "$KEEP/$program.truth")")
		for engine in $ENGINES; do
			judge "$engine" "$program"
			cells+=("$cell")
		done
		row "${cells[@]}"
	done
	heading 'Error, in points' Predictions Mean Worst 'Intervals that hold the truth, %' 'Median interval, ±'
	for engine in $ENGINES; do
		for key in "$engine"{,.real}; do
			name=${key/.real/, on real programs}
			[ ! -e "values.$key" ] || row "$name" "$(wc -l <"values.$key")" \
				"$(printf %.1f "$(mean "$key")")" "$(printf %.1f "$(largest "$key")")" \
				"$(printf %.0f "$(mean "$key.covered")")" "$(typical "$key.width")"
		done
		target "$engine engine: predictions given, %" "$(mean "$engine.given")" '>=' 100
		target "$engine engine: mean error, points" "$(mean "$engine")" '<=' 2.5
		target "$engine engine: worst error, points" "$(largest "$engine")" '<=' 7
		target "$engine engine: intervals that hold the truth, %" "$(mean "$engine.covered")" '>=' 90
		target "$engine engine: median interval, points each way" "$(median "$engine.width")" '<=' 4
		target "$engine engine: the better fix is ranked first, %" "$(mean "$engine.ranked")" '>=' 90
	done
}

cores() {
	local program trace truth predicted first two
	first=$(taskset -pc $$ | grep -o '[0-9]*' | sed -n 2p)
	two=$first,$((first + 1))
	heading 'Time on two cores, from a recording on one' 'Truth, ms' 'Predicted, ms' 'Error, %'
	for program in ${CORES_PROGRAMS:-barrier pool queue mutex pipe children futures pbzip2 pigz sort make}; do
		if [ ! -s "$KEEP/$program.two" ]; then
			for _ in $(seq "$ROUNDS"); do note "$program.two" "1000 * $(seconds "$program" "${steady[@]}" taskset -c "$two")"; done
			printf %.0f "$(least "$program.two")" >"$KEEP/$program.two"
		fi
		truth=$(<"$KEEP/$program.two")
		trace=$(recording "$program.one" user "$program" "${steady[@]}" taskset -c "$first")
		predicted=$(lever whatif "$trace" --cores 2 --format json 2>/dev/null | jq '.tables.runs[2].wall_ns // 0 | . / 1e6 | round')
		note cores "sqrt((100 * ($predicted / $truth - 1)) ^ 2)"
		row "$program" "$truth" "$predicted" "$(tail -n 1 values.cores | xargs printf %.1f)"
	done
	target 'two cores from one: worst error, %' "$(largest cores)" '<=' 10
}

speed() {
	local millions wall mib
	heading 'A pool of workers, 100 targets at four speedups' 'Time, s' 'Memory, MiB'
	# The machine drifts, so the short one is timed on either side of the long one.
	for millions in 1 1 1 10 1 1 1; do
		[ -e "$KEEP/crowd$millions.lever" ] || replay_made_up -o "$KEEP/crowd$millions.lever" "crowd:${millions}000000" >/dev/null
		bench_measure lever whatif "$KEEP/crowd$millions.lever" --format json >output
		read -r wall mib < <(tail -n 1 output)
		sed '$d' output >answer
		note "speed$millions" "$wall"
		note "mib$millions" "$mib"
		note targets "$(jq '.tables.targets | length' answer)"
	done
	for millions in 1 10; do
		row "$millions million calls" "$(spread "speed$millions" 1)" "$(typical "mib$millions" 0)"
	done
	target 'targets given' "$(least targets)" '>=' 100
	target 'a million calls: MiB' "$(largest mib1)" '<=' 500
	target 'a million calls: seconds' "$(median speed1)" '<=' 3
	target 'ten million calls: times as long' "$(awk "BEGIN { print $(median speed10) / $(median speed1) }")" '<=' 11
}

make_inputs
for part in $PARTS; do
	case $part in
	accuracy) accuracy ;;
	cores) cores ;;
	speed) speed ;;
	esac
done
finish
