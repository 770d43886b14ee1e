# shellcheck shell=bash
# Sourced by the tests of causal profiling.

# shellcheck source=tests/env.sh
. "$SOURCE/tests/env.sh"

# causal_more ARGUMENT...: `lever causal run`, adding to profile.coz, with only its warnings and errors.
causal_more() {
	local status=0
	lever causal run --engine "${ENGINE:-user}" "$@" 2>causal.log || status=$?
	grep -v -e '^lever: added' -e '^lever: next' causal.log >&2
	return "$status"
}

# causal ARGUMENT...: the same, to a new profile.coz.
causal() {
	rm -f profile.coz
	causal_more "$@"
}

# targets FILTER: jq's filter on each row of the ranking.
targets() {
	command lever causal report --format json profile.coz 2>/dev/null | jq -r ".tables.targets[] | $1"
}

# tried: what there were experiments on, without folders.
tried() {
	awk -F'\t' '$1 == "experiment" { sub(/^selected=(.*\/)?/, "", $2); print $2 }' profile.coz | sort -u
}

# within LOW HIGH FIGURE WHAT: says so unless the figure is in that range.
within() {
	[[ $3 =~ ^-?[0-9]+$ ]] && (($3 >= $1 && $3 <= $2)) || echo "${3:-nothing}, not $1 to $2: $4"
}

# gains LOW HIGH ARGUMENT...: says so unless a speedup of 75% gains that many percent. A noisy machine
# needs more experiments, so runs are added to one profile until the gain's interval is half as wide as
# the range. That does not look at the gain itself, which is judged once, from all of the runs.
gains() {
	local low=$1 high=$2 width
	shift 2
	rm -f profile.coz
	for _ in {1..6}; do
		causal_more --fixed-speedup 75 "$@" >/dev/null
		width=$(targets '((.gain_high // 9) - (.gain_low // -9)) * 100 | round' | head -n 1)
		((${width:-999} * 2 <= high - low)) && break
	done
	within "$low" "$high" "$(targets '.gain // empty | . * 100 | round' | head -n 1)" "the gain of $*"
}

# gains_truly COMMAND...: as gains for a workload, within 12 points of what really making its target faster
# gains on this machine.
gains_truly() {
	local truth
	truth=$("$@" 2 75)
	gains $((${truth%.*} - 12)) $((${truth%.*} + 12)) \
		--fixed-line "$(line_of spin "$SOURCE/bench/causal/harness.c")" -- "$@" 0.9
}

# pauses: at a speedup of 75%, a thread that is always in the target earns delay for 75% of the time,
# and another one really is held for 75% of its CPU time. Neither compares one time with another,
# so a busy machine changes them little. Half the delay would make both about 40%.
pauses() {
	local kept earned
	kept=$(causal --fixed-function earn --fixed-speedup 75 --experiment-time 250ms -- held share 3)
	earned=$(awk -F'[\t=]' '$1 == "experiment" {
		for (i = 2; i < NF; i += 2) field[$i] = $(i + 1)
		if (field["speedup"] > 0) { delay += field["delay"]; all += field["delay"] + field["duration"] }
	} END { if (all) printf "%d", 1000 * delay / all }' profile.coz)
	within 700 800 "$earned" 'thousandths of the time that were earned as delay'
	within 100 330 "$kept" 'thousandths of its CPU time that the paused thread kept'
}

# refuses_spins: says so if threads that spin, in any of these ways, get a gain. They meet more often than samples come.
refuses_spins() {
	for way in spin look try yield; do
		causal --fixed-function target --fixed-speedup 75 --experiment-time 20ms -- meetings "$way" 0.5 2>/dev/null
		targets .verdict | grep 'threads waited where lever cannot see' >/dev/null || echo "$way: $(targets .verdict)"
	done
}

# sees_collisions: says so unless samples are in collisions where two threads share a busy lock, and only there.
sees_collisions() {
	local options=(--fixed-function target --fixed-speedup 50 --experiment-time 10ms)
	rm -f profile.coz
	# A loaded machine seldom runs both threads at once.
	for _ in {1..10}; do
		causal_more "${options[@]}" -- workload busy-lock 0.8 &>/dev/null
		! grep -qs '^runtime.*colliding=' profile.coz || break
	done
	grep -q '^runtime.*colliding=' profile.coz || echo 'no collisions'
	causal "${options[@]}" -- workload condition 0.8 &>/dev/null
	! grep colliding= profile.coz
}

# crowded COMMAND...: with a busy program, which takes no part, on the first core.
crowded() {
	taskset -c "$(awk -F'[\t,-]' '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)" \
		timeout 60 sh -c 'while :; do :; done' &
	"$@"
	kill $! && wait $! 2>/dev/null
	return 0
}

# line_of MARK FILE: where "// target: MARK" is, as FILE:LINE.
line_of() {
	echo "${2##*/}:$(grep -n "// target: $1\$" "$2" | cut -d: -f1)"
}

# compile COMPILER ARGUMENT...: with lever.h and liblever.
compile() {
	"$@" -I"$SOURCE/include" -L"$BUILD/lib" -Wl,-rpath,"$BUILD/lib" -llever -pthread
}

# is_running PID
is_running() {
	grep -qsv ') Z' "/proc/$1/stat"
}

# follows_daemons: says what goes wrong with a server whose launcher exits. --duration ends it; without
# that, lever waits for it.
follows_daemons() {
	causal --experiment-time 5ms --fixed-function serve --duration 2s -- server d 30
	[ "$(tried)" = serve ] || echo 'no experiments within --duration'
	! is_running "$(<pid)" || echo 'it was left running'
	causal --experiment-time 5ms --fixed-function serve -- server d 1.5 2>&1 | grep -v '^lever: following what server left'
	[ "$(tried)" = serve ] || echo 'no experiments without --duration'
	! is_running "$(<pid)" || echo 'lever did not wait'
}
