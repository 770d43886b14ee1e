# shellcheck shell=bash
compile old
cp old new
# Two rounds are enough to try the options. They are too few for a gate, and a busy machine may
# make one of the two programs slower; either way the gate is right to trip.
lever() {
	[ "$1" != compare ] || set -- "$@" --runs 2 --warmup 0 --profiles 1
	command lever "$@" 2>&1 | tee said || grep -qE '^lever: (worse by more than|--fail-over cannot vouch for so few)' said
}
