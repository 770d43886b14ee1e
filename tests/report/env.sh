# shellcheck shell=bash
# Sourced by the tests of `lever report`.

# shellcheck source=tests/causal/env.sh
. "$SOURCE/tests/causal/env.sh"

# report ARGUMENT...: `lever report`, with only its warnings and errors on stderr. It keeps paths as
# they are, as the checkout may be in a home folder.
report() {
	local status=0
	lever report --no-redact "$@" 2>report.log || status=$?
	grep -v '^lever: \(wrote\|quoted\|  \)' report.log >&2
	return "$status"
}

# part ID [PAGE]: something that a page carries, unpacked.
part() {
	sed -n "s|^<script type=\"application/gzip\" id=\"$1\">\(.*\)</script>\$|\1|p" "${2:-report.html}" |
		base64 -d | gunzip
}

# same_tables ARGUMENT...: make a report, and name each table that its command line does not print.
same_tables() {
	local id name command checked=0
	report "$@" 2>/dev/null || return
	while read -r id name command; do
		[[ $command && (($name != savings && $name != edits) || $command == *--top*) ]] || continue
		checked=$((checked + 1))
		eval "$command --format csv" 2>/dev/null | cmp -s - <(part "$id/$name.csv") ||
			echo "$id/$name differs from: $command"
	done < <(part report | jq -r '.sections[] | .id as $id | .tables[] | "\($id) \(.name) \(.command)"')
	((checked))
}

# answers [PAGE]: the first screen, an answer a line.
answers() {
	part report "$@" | jq -r '.answers.rows[] | "\(.[0]) | \(.[1]) \(.[2]) | \(.[3:6] | add)" +
		if .[9] == "" then "" else " | \(.[9]):\(.[10])" end'
}

need_browser() {
	need node chromium firefox-esr
	[ -d "$SOURCE/node_modules/playwright-core" ] || skip "there is no playwright-core; './dev test' installs it"
}

# in_browsers FILE...: run those tests in Chromium, which prints their names; and in Firefox, which is to
# print the same.
in_browsers() {
	ENGINE=firefox node "$TESTDIR/run.js" "$@" >firefox.log 2>&1 &
	ENGINE=chromium node "$TESTDIR/run.js" "$@" 2>&1 | tee chromium.log
	wait $!
	diff chromium.log firefox.log | sed -n 's/^>/In Firefox:/p'
	cmp -s chromium.log firefox.log
}

# A real build of a small C project with Ninja and clang, and of its last commit. Since then, one of
# its headers has come to include much more.
build_project() {
	mkdir -p project && cd project || return
	printf '%s\n' 'cmake_minimum_required(VERSION 3.16)' 'project(shop C)' \
		'add_library(core STATIC cart.c stock.c)' 'add_executable(shop main.c)' \
		'target_link_libraries(shop core)' >CMakeLists.txt
	echo '#include <stdio.h>' >shop.h
	seq 20000 | sed 's/.*/int table_&(int, long);/' >tables.h
	for name in cart stock main; do
		printf '#include "shop.h"\nint %s(void) { return puts("%s"); }\n' $name $name >$name.c
	done
	git init -q . && git add -A && git -c user.name=t -c user.email=t@example.org commit -qm shop
	echo '#include "tables.h"' >>shop.h
	CC=clang lever build run --baseline-ref HEAD >../build.log 2>&1 || cat ../build.log
	cd ..
}

# slow.lever and fixed.lever from OpenACC on the stand-in device, ticks.lever from kernels on the CPU,
# and job.lever, whose rank 1 is slow. Without Open MPI, that one is simulated.
record_devices() {
	local name
	for name in slow fixed; do
		gcc -g -O1 -fopenacc -foffload=disable ${SANITIZED:+"-fsanitize=$SANITIZED"} "-D${name^^}" \
			"$SOURCE/examples/gpu/jacobi.c" -o $name -lm
		LD_LIBRARY_PATH=$PROGRAMS/device record --openacc -o $name.lever -- ./$name 128 10 >/dev/null
	done
	record -o ticks.lever -- "$BUILD/examples/kernels_cpu" branch chase >/dev/null
	# shellcheck source=tests/mpi/env.sh
	. "$SOURCE/tests/mpi/env.sh"
	if has_open_mpi; then
		job 2 -o job.lever -- ranks reduce 1 >/dev/null
	else
		skip_part 'lever was built without Open MPI'
		simulate_job job.lever 2 10 slow=1 every=1
	fi
}
