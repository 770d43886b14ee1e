# shellcheck shell=bash
# Sourced by each cram test.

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
	echo "gave up waiting for $1"
}

# lever warns when writing held a program up, which depends on how busy this machine is.
lever() {
	local status=0 log
	log=$(mktemp)
	command lever "$@" 2>"$log" || status=$?
	grep -v 'waiting for the trace to be written' "$log" >&2
	rm -f "$log"
	return "$status"
}
