# shellcheck shell=bash
# Sourced by the tests of names.

# shellcheck source=tests/env.sh
. "$SOURCE/tests/env.sh"

# sample COMMAND...: to trace.lever, with only lever's warnings about files on stderr.
sample() {
	lever record --sample -- "$@" 2>record.log
	grep -e 'has no' -e 'is stripped' record.log >&2 || true
}

# hot: the functions with at least 5 samples of their own, in order of name.
hot() {
	lever summary --format json trace.lever 2>/dev/null |
		jq -r '.tables.functions[] | select(.self_samples >= 5) | .name' | LC_ALL=C sort
}
