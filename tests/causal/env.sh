# shellcheck shell=bash
# Sourced by the tests of causal profiling.

# shellcheck source=tests/env.sh
. "$SOURCE/tests/env.sh"

# causal ARGUMENT...: `lever causal run` to a new profile.coz, with only its warnings and errors.
causal() {
	local status=0
	rm -f profile.coz
	lever causal run --engine "${ENGINE:-user}" "$@" 2>causal.log || status=$?
	grep -v -e '^lever: added' -e '^lever: next' causal.log >&2
	return "$status"
}

# targets FILTER: jq's filter on each row of the ranking.
targets() {
	command lever causal report --format json profile.coz 2>/dev/null | jq -r ".tables.targets[] | $1"
}

# tried: what there were experiments on, without folders.
tried() {
	awk -F'\t' '$1 == "experiment" { sub(/^selected=(.*\/)?/, "", $2); print $2 }' profile.coz | sort -u
}

# gains LOW HIGH ARGUMENT...: says so unless a speedup of 75% gains that many percent. The machine
# may be busy, so it has three tries.
gains() {
	local low=$1 high=$2 gain
	shift 2
	for _ in 1 2 3; do
		causal --fixed-speedup 75 "$@" >/dev/null
		gain=$(targets '.gain // -9.99 | . * 100 | round' | head -n 1)
		((${gain:--999} >= low && ${gain:--999} <= high)) && return
	done
	echo "gain ${gain:-none}, not $low to $high: $*"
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
