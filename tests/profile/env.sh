# shellcheck shell=bash
# Sourced by the tests of sampling. They build their own programs, so that those have no sanitizer.

# shellcheck source=tests/causal/env.sh
. "$SOURCE/tests/causal/env.sh"

# build NAME [OPTION]...: programs/NAME.c, as ./NAME.
build() {
	gcc -O1 -g -pthread -Wl,-z,now "$SOURCE/tests/profile/programs/$1.c" -o "$@" -lrt
}

# need_outside_sampler: the kernel allows perf events, whatever lever makes of them.
need_outside_sampler() {
	command lever doctor --format json |
		jq -e '.tables[][] | select(.check == "sampling") | .status == "ok"' >/dev/null ||
		skip 'perf events are denied'
}

# sample COMMAND...: to trace.lever, with lever's messages in record.log.
sample() {
	lever record --sample -- "$@" 2>record.log
}

# cpu_ms PATTERN: the CPU time in trace.lever of the stacks, in folded form, that match.
cpu_ms() {
	command lever summary --tree --format json trace.lever 2>/dev/null | jq --arg pattern "$1" '
		[foreach .tables.tree[] as $row ([]; .[:$row.depth] + [$row.name];
			select(join(";") | test($pattern)) | $row.self_ns)] | (add // 0) / 1e6 | round'
}

# most PATTERN: says so unless that is at least 80% of the CPU time in leaf().
most() {
	local part all
	part=$(cpu_ms "$1") all=$(cpu_ms ';leaf(;|$)')
	((all > 0 && part * 100 >= all * 80)) || echo "$part of $all ms in $1"
}

# warnings PATTERN: how many of record's match, and how many of the trace's.
warnings() {
	echo "$(grep -c -e "$1" record.log)" \
		"$(command lever summary --format json trace.lever 2>/dev/null | jq -r '.warnings[]' | grep -c -e "$1")"
}

# unharmed RUNNER PROGRAM [ARGUMENT]...: says so unless its output and status are as without lever.
unharmed() {
	local runner=$1
	shift
	{ "$@" 2>&1; echo "status $?"; } >alone.out
	grep -q '^status 0' alone.out || echo "$* fails without lever"
	# shellcheck disable=SC2016 # The inner shell expands them.
	"$runner" sh -c '{ "$@" 2>&1; echo "status $?"; } >observed.out' sh "$@"
	diff alone.out observed.out || echo "in $*"
	rm observed.out
}

# experiment COMMAND...: under the causal engine that ENGINE names. It needs no result.
experiment() {
	lever causal run --engine "${ENGINE:-user}" -- "$@" 2>record.log || true
}

# hazards RUNNER: ./hazards and its builds with ThreadSanitizer behave as they do without lever.
hazards() {
	local hazard
	build hazards
	for hazard in coroutine small-thread signal-stack signal-flags leave-handler deny-perf \
		deny-timers-and-exec sandbox bad-filters; do
		unharmed "$1" ./hazards "$hazard"
	done
	# The kernel refuses the strict mode to a process that has a filter, as in a container.
	if grep -q '^Seccomp:.0' /proc/self/status; then
		unharmed "$1" ./hazards strict
	fi
	# A filter that is set without libc: by a function for any system call, and by inline code.
	build hazards -O0 -DWITHOUT_LIBC=SYS_seccomp,SECCOMP_SET_MODE_FILTER,SECCOMP_FILTER_FLAG_TSYNC
	unharmed "$1" ./hazards sandbox
	build hazards -DWITHOUT_LIBC=SYS_prctl,PR_SET_SECCOMP,SECCOMP_MODE_FILTER
	unharmed "$1" ./hazards sandbox
	build hazards -fsanitize=thread
	unharmed "$1" setarch -R ./hazards threads
	build hazards -fsanitize=thread -static-libtsan
	unharmed "$1" setarch -R ./hazards threads
}

# found SHAPE SIZE: says so unless the engine that ENGINE names sees caller(), at the far end of the stack,
# in most samples. lever's messages are left in causal.out.
found() {
	[ -e stacks ] || compile gcc -O1 -g -DWITH_PROGRESS "$SOURCE/tests/profile/programs/stacks.c" -o stacks -lrt
	causal --fixed-function caller --fixed-speedup 50 --experiment-time 10ms -- ./stacks "$@" 1200 &>causal.out
	within 70 100 "$(awk -F'[\t=]' '{ for (i = 2; i < NF; i += 2) field[$i] = $(i + 1) }
		$1 == "samples" && field["location"] == "caller" { target += field["cpu"] }
		$1 == "runtime" { all += field["cpu"] }
		END { if (all) printf "%d", 100 * target / all }' profile.coz)" "% of the samples, with $*"
}

# record_waits COMMAND...: to trace.lever, with lever's messages in record.log.
record_waits() {
	lever record --waits -- "$@" 2>record.log
}

# query SQL: its rows in trace.lever, as CSV.
query() {
	lever sql --format csv trace.lever "$1" 2>query.log | tail -n +2
}

# own_function COLUMN: SQL for the innermost function of the program's own in that stack.
own_function() {
	echo "(select f.function from (select stack as id, function, depth, own from frames) f" \
		"where f.id = $1 and f.own order by f.depth limit 1)"
}

# made_up_service [--arg zones yes]: service.json, which service.jq describes, and its source.
made_up_service() {
	jq -n "$@" -f "$SOURCE/tests/profile/service.jq" >service.json
	printf '%s\n' 'void parse(int depth) {' '  scan();' '  memcpy(to, from, size);' '  if (depth) parse(0);' '}' \
		'void refill(void) { usleep(40000); }' >service.c
}
