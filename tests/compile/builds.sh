# shellcheck shell=bash
# Sourced by the tests of `lever build`, for made-up traces. Times are microseconds.

# events: each line of stdin, "NAME|START|DURATION|DETAIL|PID", as a JSON array of events.
events() {
	jq -Rnc '[inputs | split("|") | {name: .[0], ph: "X", ts: (.[1] | tonumber), dur: (.[2] | tonumber),
		pid: (.[4] // "1" | tonumber), tid: 0} + if (.[3] // "") == "" then {} else {args: {detail: .[3]}} end |
		.name |= ({H: "Processing Header File", C: "Instantiating Template Class",
			F: "Instantiating Template Function", B: "Scanning Function Body"}[.] // .)]'
}

# nvcc_trace FILE SOURCE, clang_trace FILE: with the events on stdin. H, C, F and B are nvcc's names
# for a header, a class template, a function template and a function's body.
nvcc_trace() {
	mkdir -p "$(dirname "$1")"
	events | jq -c --arg source "$2" '{otherData: {inputFiles: [$source]}, traceEvents: ([{}] + .)}' >"$1"
}

clang_trace() {
	mkdir -p "$(dirname "$1")"
	events | jq -c '{traceEvents: .}' >"$1"
}

# report COLUMNS ARGUMENT...: those columns of the CSV that `lever build events` writes.
report() {
	lever build events "${@:2}" -o out --output-csv out.csv >/dev/null && tail -n +2 out.csv | tr -d '\r' | cut -d, -f"$1"
}

# rows TABLE FIELDS COMMAND ARGUMENT...: some fields of a table, with times in microseconds.
rows() {
	lever build "${@:3}" --format json | jq -r ".tables.$1[] |
		with_entries(if (.key | endswith(\"_ns\")) and .value then .value /= 1000 else . end) | [$2] | join(\" \")"
}

# changes ARGUMENT...: all that `lever build diff` does not call noise.
changes() {
	rows changes '.verdict, .kind, .name' diff "$@" | grep -v ^noise | sort
}

# tiny FOLDER: make a project of three C sources and a header, commit it, and go there.
tiny() {
	mkdir -p "$1" && cd "$1" || return
	printf 'int a(void);\nint b(void);\n' >h.h
	for name in a b; do printf '#include "h.h"\nint %s(void) { return 0; }\n' $name >$name.c; done
	printf '#include "h.h"\nint main(void) { return a() + b(); }\n' >m.c
	# shellcheck disable=SC2016 # These are make's variables.
	printf 'O = .\n$(O)/app: $(O)/a.o $(O)/b.o $(O)/m.o\n\t$(CC) -o $@ $^\n$(O)/%%.o: %%.c\n\t$(CC) -c $< -o $@\n' >Makefile
	printf '%s\n' 'cmake_minimum_required(VERSION 3.19)' 'project(p C)' 'add_library(l a.c b.c)' \
		'add_executable(app m.c)' 'target_link_libraries(app l)' >CMakeLists.txt
	git init -q -b main && commit
}

commit() {
	git add . && git -c user.name=test -c user.email=test@example.com commit -qm edit
}

# traced ARGUMENT...: `lever build run`, with its output in ../log, and its last line if it fails.
# It tries no edits unless it is given a --try-budget.
traced() {
	lever build run --no-prepare-perfetto --try-budget 0 "$@" >../log 2>&1 || { echo "[$?]" && tail -n 1 ../log; }
}

# units [FOLDER]: the translation units of a build, on one line.
units() {
	rows tus .name summary "${1:-build/lever}" | sort | paste -sd,
}
