Not for emulated builds: they run under a wrapper, and cannot take a preloaded library.
Not for sanitized builds: a sanitizer's library has to be the first.

  $ . "$TESTDIR/../env.sh"
  $ need ninja make python3
  $ twice() { "$@" && "$@" && counts t.lever && counts t.lever.old && rm t.lever t.lever.old; }

All that one command starts goes into one trace, whatever process groups and sessions it makes. The same
command, run again, starts another.

  $ printf '%s\n' 'rule run' '  command = scenario steps $out' 'build 1: run' 'build 20: run | 1' > build.ninja
  $ twice env LEVER_OUTPUT=t.lever ninja --quiet
  step,21,0
  step,21,0
  $ twice env LEVER_OUTPUT=t.lever sh -c 'timeout 60 scenario steps 1; setsid -w scenario steps 20; timeout 60 scenario steps 300'
  step,321,0
  step,321,0

make does not have the variables that it exports.

  $ printf 'export LEVER_OUTPUT = t.lever\nall:\n\t@scenario steps 1\n\t@scenario steps 20; true\n' > Makefile
  $ twice make --no-print-directory
  step,21,0
  step,21,0

Each command of a shell is a new run, if the shell set the variable or is interactive.

  $ (export LEVER_OUTPUT=t.lever; twice scenario steps 1)
  step,1,0
  step,1,0
  $ interactive() {
  >   timeout 60 python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' bash --norc -i -c "$1; true" >/dev/null </dev/null
  > }
  $ LEVER_OUTPUT=t.lever interactive 'scenario steps 1; sh -c "scenario steps 20; scenario steps 300"'
  $ counts t.lever; counts t.lever.old; rm t.lever*
  step,320,0
  step,1,0

A program that starts after its command's first process has ended still belongs to it.

  $ interactive 'LEVER_OUTPUT=t.lever sh -c "scenario steps 1; (trap \"\" HUP; touch ready; until [ -e go ]; do sleep 0.01; done; scenario steps 20; touch done) >/dev/null 2>&1 </dev/null & until [ -e ready ]; do sleep 0.01; done"'
  $ touch go; await done; counts t.lever; rm go done t.lever*
  step,21,0

A command that has joined another's trace stays in it when the other has ended. That also holds on NFS.

  $ for preload in '' $PROGRAMS/liblike_nfs.so; do
  >   LD_PRELOAD=$preload LEVER_OUTPUT=t.lever scenario daemonize 20
  >   LD_PRELOAD=$preload LEVER_OUTPUT=t.lever bash -c '. "$SOURCE/tests/env.sh"
  >     scenario steps 300; touch go; await_end t.lever; scenario steps 4000; true'
  >   counts t.lever; rm go done t.lever; ls -A | grep lever
  > done
  step,4321,0
  step,4321,0
  [1]

On NFS, fstat() writes the file out and waits. Filling many buffers does not call it.

  $ flushes() { SAY_FLUSHES=1 LD_PRELOAD=$PROGRAMS/liblike_nfs.so LEVER_OUTPUT=$1.lever scenario steps $1; }
  $ few=$(flushes 1) && test "$few" -gt 0 && test "$(flushes 1000000)" = "$few"

Many programs in turn add to one JSON, which is not written anew for each. It has the same events and warnings as
one that is made from the whole trace.

  $ LEVER_OUTPUT=t.json sh -c 'for i in $(seq 30); do
  >   scenario everything; scenario misuse; stat -c %i t.json >> inodes; done' 2>/dev/null
  $ tail -n 20 inodes | uniq | wc -l
  1
  $ lever export t.json.lever -o whole.json 2>/dev/null
  $ events() { jq -c '.traceEvents[] | select(.name != "lever_source") | [.ph, .pid, .name, .args]' $1 | grep -v waiting | sort; }
  $ events t.json > parts; events whole.json | sed 's/t.json.lever: //' | diff - parts; grep -c lever_warning parts
  1
  $ jq -c '[.traceEvents[] | select(.ph == "s") | .id] | [length > 0, length == (unique | length)]' t.json
  [true,true]
  $ jq '[.traceEvents[] | select(.ph == "X")] | group_by(.pid) | map(.[0].ts) | length == (unique | length)' t.json
  true

If someone else changes it meanwhile, it is written whole again.

  $ LEVER_OUTPUT=u.json sh -c 'seq 20 | xargs -n1 scenario steps; : > u.json; scenario steps 1000; true'; counts u.json
  step,1210,0
