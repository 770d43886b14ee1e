# shellcheck shell=bash
compile old
cp old new
# A busy machine may make one of the two slower, and then the gate is right to trip.
lever() {
	command lever "$@" 2>&1 | tee said || grep -q '^lever: worse by more than' said
}
