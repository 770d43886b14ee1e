# shellcheck shell=bash
lever record -- build/dev/examples/mandelbrot
cp "$SOURCE/tests/compat/samples/clang.build/app/main_cpp.json" build/main.json
