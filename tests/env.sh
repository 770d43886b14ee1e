# shellcheck shell=bash
# Sourced by each cram test.

# shellcheck source=tests/need.sh
. "$SOURCE/tests/need.sh"

ulimit -c 0

# columns LIST ARGUMENT...: some columns of a summary, by name of zone and without the header.
columns() {
	local list=$1
	shift
	lever summary --sort name --format csv "$@" | tail -n +2 | cut -d, -f"$list"
}

# counts ARGUMENT...: each zone's name, count and how many are unfinished.
counts() {
	columns 1,2,9 "$@"
}

# tree ARGUMENT...: the call tree, with counts.
tree() {
	lever summary --tree --sort name --format json "$@" |
		jq -r '.tables.tree[] | "\("| " * .depth // "")\(.name) x\(.count)" +
			if .unfinished > 0 then " (\(.unfinished) unfinished)" else "" end'
}

# record ARGUMENT...: `lever record`, with only its warnings and errors on stderr.
record() {
	local status=0
	lever record "$@" 2>record.log || status=$?
	grep -v -e '^lever: recorded' -e '^lever: next' -e '^qemu:' record.log >&2
	# The status alone would not show this in a pipeline.
	if grep '^lever: recorded' record.log | grep -o 'the program was killed by .*' >&2; then
		! stderr_is_discarded || fail "the program was killed: lever record $*"
	fi
	return "$status"
}

# quietly COMMAND...: without the shell's remark on a death by signal.
quietly() {
	{ "$@"; } 2>/dev/null
}

# await FILE: wait for it, for a minute at most.
await() {
	for _ in $(seq 6000); do
		[ -e "$1" ] && return
		sleep 0.01
	done
	fail "gave up waiting for $1"
	return 1
}

# await_end TRACE: wait until no process is recording to it.
await_end() {
	python3 -c 'import fcntl, sys; fcntl.lockf(open(sys.argv[1], "r+"), fcntl.LOCK_EX)' "$1"
}

stderr_is_discarded() {
	[ /dev/stderr -ef /dev/null ]
}

# lever ARGUMENT...: the real one, watched. A pipeline loses its status, and 2>/dev/null its errors,
# so the test fails if lever crashes anywhere, or if it fails while stderr is discarded.
# One warning is dropped: that writing held a program up, which depends on how busy this machine is.
lever() {
	local status=0 log
	log=$(mktemp)
	command lever "$@" 2>"$log" || status=$?
	grep -v 'waiting for the trace to be written' "$log" >&2
	case $status in
	0 | 141) ;; # 141 is SIGPIPE: a reader such as head has had enough.
	13[2-69]) # SIGILL to SIGFPE, and SIGSEGV. lever also passes on the status of a program that it ran.
		grep -q 'killed by signal' "$log" || fail "crashed with status $status: lever $*"$'\n'"$(cat "$log")"
		;;
	*) ! stderr_is_discarded || fail "failed unseen with status $status: lever $*"$'\n'"$(cat "$log")" ;;
	esac
	rm -f "$log"
	return "$status"
}
