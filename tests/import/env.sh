# shellcheck shell=bash
# Sourced by the tests of other tools' profiles. It writes the files of profiles.py.

# shellcheck source=tests/env.sh
. "$SOURCE/tests/env.sh"

python3 "$SOURCE/tests/import/profiles.py"

# rows TABLE 'COLUMN...' ARGUMENT...: those columns of a summary's table, on one line. Null is "-".
rows() {
	lever summary --format json "${@:3}" | jq -r --arg table "$1" --arg names "$2" \
		'[.tables[$table][] | [.[$names | splits(" ")] | . // "-"] | join(",")] | join(" ")'
}

# cpu_times ARGUMENT...: each function's self and total time, in nanoseconds.
cpu_times() {
	rows functions 'name self_ns total_ns' --sort name "$@"
}
