# shellcheck shell=bash
mkdir before after
traces trace.lever before/1.lever after/1.lever
cp "$SOURCE/tests/compat/samples/user.coz" profile.coz
compile_traces build/lever
export BROWSER=true
