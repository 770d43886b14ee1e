# shellcheck shell=bash
# Sourced by the tests of an installed lever.

# shellcheck source=tests/env.sh
. "$SOURCE/tests/env.sh"

# profile PREFIX PROGRAM: its zones and their counts, by the lever that is installed there.
profile() {
	"$1/bin/lever" record -- "$2" 2>/dev/null &&
		"$1/bin/lever" summary --format csv trace.lever | tail -n +2 | cut -d, -f1,2
}

# try_prefix PREFIX: builds a program against it with pkg-config and with CMake, and profiles each.
try_prefix() {
	export PKG_CONFIG_PATH=$1/lib/pkgconfig
	# shellcheck disable=SC2046 # The options are separate words.
	cc "$TESTDIR/outside/main.c" $(pkg-config --cflags --libs lever) -o by_pc && profile "$1" ./by_pc
	rm -rf found
	cmake -S "$TESTDIR/outside" -B found -DCMAKE_PREFIX_PATH="$1" >/dev/null
	cmake --build found >/dev/null && profile "$1" found/with_lever && profile "$1" found/with_static
}
