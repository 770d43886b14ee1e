# shellcheck shell=bash
lever profile -o profile.lever -- build/dev/examples/mandelbrot 3
lever record -- build/dev/examples/mandelbrot
cp "$SOURCE/tests/compat/samples/clang.build/app/main_cpp.json" build/main.json
