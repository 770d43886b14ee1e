# shellcheck shell=bash
project
cp "$SOURCE/tests/docs/given/app.c" .
compile app
cp app old
mkdir before after
traces before/1.lever after/1.lever
export CXX=clang++

# Pid 1234 is a copy of the app that runs on. To attach to it takes the kernel engine.
sudo() {
	if [ "$1" = cmake ]; then
		cmake --install "$BUILD" --prefix "$PREFIX"
	elif (need_kernel_engine); then
		APP_RUNS_ON=1 ./app &
		sleep 0.1
		"${@/#1234/$!}"
		kill $!
	fi
}
