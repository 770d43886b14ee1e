#!/usr/bin/env bash
# usage: mpi.sh [PART]...
# clocks: how well ranks on made-up hosts line up. cost: of recording a call.
# scale: the summary of 250 to 1,000 simulated ranks.
# share, build-summary, build-events: two analysis ranks against one.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=bench/common.sh
. "$here/../common.sh"
# shellcheck source=tests/mpi/env.sh
. "$here/../../tests/mpi/env.sh"
PATH=$PATH:$BUILD/tests/programs
has_open_mpi || { echo "mpi: skipped, since it needs Open MPI" && exit 0; }
export LEVER_THREADS=1
: "${STEPS:=1000}"

# measure COMMAND...: sets seconds and mib, and leaves its output in "output".
measure() {
	bench_measure "$@" >result </dev/null
	read -r seconds mib < <(tail -n 1 result)
	sed '$d' result >output
}

part_clocks() {
	bounded "$here/../../tests/mpi/hosts.sh" 1 -n 1 true || { echo "clocks: skipped, since they need namespaces" >&2 && return; }
	for ((round = 0; round < ROUNDS; round++)); do
		bounded "$here/../../tests/mpi/hosts.sh" 4 -n 4 --map-by node env LD_PRELOAD="$BUILD/tests/programs/libskew.so" \
			lever record --mpi -o hosts.lever -- ranks truth 2 50 &>/dev/null
		note off "$(misalignment hosts.lever) / 1000"
		note doubt "$(table clocks .uncertainty_ns hosts.lever | sort -n | tail -n 1)"
		note early "$(query hosts.lever 'select 400 - sum(to_ns >= from_ns) from edges')"
		note unnamed "\"$(table causes '.rank, .name' hosts.lever --top 1)\" != \"2 solve\""
	done
	heading Clocks 'Off by, us' 'Stated uncertainty, us'
	row '4 hosts over TCP' "$(spread off 1)" "$(spread doubt 1)"
	target 'the most that any rank was off, in us' "$(largest off)" '<=' 100
	target 'messages without an edge, or that arrived before being sent' "$(largest early)" '<=' 0
	target 'runs in which the slow rank and zone were not named' "$(grep -c 1 values.unnamed)" '<=' 0
}

part_cost() {
	for ((round = 0; round < ROUNDS; round++)); do
		plain=$(bounded mpirun -n 1 mpi_ping)
		note cost "($(job 1 -o ping.lever -- mpi_ping) - $plain) / 3"
	done
	heading Recording 'ns added' Bytes
	row 'An MPI call' "$(spread cost 0)" $(($(du -sb ping.lever | cut -f1) / 1500000))
}

simulate() {
	[ -e "$1.lever" ] || simulate_job "$1.lever" "$1" "$STEPS" slow=7 every=10 jitter=50000 per_host=16
}

part_scale() {
	for ranks in 250 500 1000; do simulate $ranks; done
	for ((round = 0; round < ROUNDS; round++)); do
		for ranks in 250 500 1000; do
			measure lever summary $ranks.lever
			grep -q '^Rank 7 .* solve\.$' output
			note "seconds.$ranks" "$seconds"
			note "memory.$ranks" "$mib"
			((ranks > 250)) || fewest=$seconds
		done
		note growth "$seconds / 4 / $fewest"
	done
	heading "Ranks, of $STEPS steps" 'Files, MiB' 'lever summary, s' 'Peak MiB'
	for ranks in 250 500 1000; do
		row $ranks "$(du -sm $ranks.lever | cut -f1)" "$(spread "seconds.$ranks")" "$(printf %.0f "$(largest "memory.$ranks")")"
	done
	target 'time a rank for 1,000 ranks, over that for 250' "$(median growth)" '<=' 1.1
	target 'memory for 1,000 ranks, in MiB' "$(largest memory.1000)" '<' 256
}

# race KEY ARGUMENT...: two ranks, with mpirun's and MPI's start, against one lever that has neither.
race() {
	for ((round = 0; round < ROUNDS; round++)); do
		measure lever "${@:2}"
		mv output serial
		note "alone.$1" "$seconds"
		alone=$seconds
		measure mpirun -n 2 lever "${@:2}" --mpi
		cmp serial output
		note "speedup.$1" "$alone / $seconds"
	done
	[ "${raced-}" ] || heading Command 'Alone, s' 'Two ranks, times as fast'
	raced=1
	row "$1" "$(spread "alone.$1" 1)" "$(spread "speedup.$1")"
	target "$1: two ranks of one thread, over one" "$(median "speedup.$1")" '>=' 1.7
}

make_traces() {
	[ ! -e traces ] || return 0
	printf '#include <%s>\n' regex iostream map >seed.cpp
	echo 'bool f(std::map<int, std::string> m) { return std::regex_match(m[0], std::regex("a")); }' >>seed.cpp
	clang++ -c -ftime-trace -ftime-trace-granularity=20 seed.cpp
	# A hundred kinds of unit, each with names of its own, and as many of each as make 4 GB.
	mkdir -p traces/0
	for ((kind = 100; kind < 200; kind++)); do sed "s/regex_traits/traits_$kind/g" seed.json >traces/0/$kind.json; done
	for ((copy = 1; copy < 40000000 / $(stat -c %s seed.json); copy++)); do cp -al traces/0 traces/$copy; done
}

(($#)) || set -- clocks cost scale share build-summary build-events
for part; do
	case $part in
	clocks) part_clocks ;;
	cost) part_cost ;;
	scale) part_scale ;;
	share) simulate 1000 && race summary summary 1000.lever ;;
	build-summary) make_traces && race 'build summary' build summary traces ;;
	build-events) make_traces && race 'build events' build events traces -f all --scope-filter '' -o reports ;;
	*) echo "mpi.sh: there is no part named $part" >&2 && exit 2 ;;
	esac
done
finish
