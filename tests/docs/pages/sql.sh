# shellcheck shell=bash
traces trace.lever
lever export trace.lever -o trace.json
cp "$SOURCE/tests/compat/samples/clang.build/app/main_cpp.json" build/main.json
