# shellcheck shell=bash
# What the commands of every page run with, and what pages/NAME.sh can ask for.

# shellcheck source=tests/need.sh
. "$SOURCE/tests/need.sh"
# shellcheck source=tests/mpi/env.sh
. "$SOURCE/tests/mpi/env.sh"
export GIT_CONFIG_GLOBAL=/dev/null CMAKE_GENERATOR=Ninja

# These differ from what a reader would get, to keep the test short and within its folder.

# A --duration is cut to a second, and is as the page has it only if that fails on a busy machine.
# A comparison is cut to two rounds.
lever() {
	[ "$1" != compare ] || set -- "$@" --runs 2 --warmup 0 --profiles 1
	local words=("$@") i
	for i in "${!words[@]}"; do
		[ "${words[i]}" != --duration ] || words[i + 1]=1s
	done
	if [ "${words[*]}" = "$*" ]; then
		command lever "$@"
	else
		APP_RUNS_ON=1 command lever "${words[@]}" || { (($? == 1)) && APP_RUNS_ON=1 command lever "$@"; }
	fi
}

sudo() {
	if [ "$*" = 'cmake --install build/dev' ]; then
		cmake --install "$BUILD" --prefix "$PREFIX"
	else
		"$@"
	fi
}

# It would run these tests again, so the word after it only has to be one that it knows.
cat >dev <<END
#!/usr/bin/env bash
[[ \$("$SOURCE/dev" help) == *"./dev \$1 "* ]]
END
chmod +x dev

# compile NAME [OPTION]...: given/app.c, which has zones, a progress point and a handle_request().
compile() {
	# shellcheck disable=SC2046
	cc -O2 -g "$SOURCE/tests/docs/given/app.c" $(pkg-config --cflags --libs lever) "${@:2}" -o "$1"
}

# traces FILE...: a recording of it.
traces() {
	local each
	compile traced
	for each; do command lever record -o "$each" -- ./traced; done
}

# project: a CMake project in a git repository, for clang, with the preset "dev".
project() {
	need clang++ git ninja
	rm -r build
	cp "$SOURCE"/tests/docs/given/project/* .
	git init -q -b main
	git add CMake* ./*.cpp ./*.h
	git -c user.name=lever -c user.email=lever@localhost commit -qm 'Start'
}

# compile_traces FOLDER...: what clang's -ftime-trace wrote for a small build.
compile_traces() {
	local each
	for each; do
		mkdir -p "$each"
		cp -r "$SOURCE"/tests/compat/samples/clang.build/. "$each"
	done
}
