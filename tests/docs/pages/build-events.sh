# shellcheck shell=bash
compile_traces traces
sed -i 's/"detail":"count</"detail":"mylib::count</g' traces/app/*.json
