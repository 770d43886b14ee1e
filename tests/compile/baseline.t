  $ . "$TESTDIR/../env.sh"; . "$TESTDIR/builds.sh"
  $ need gcc clang cmake ninja git make
  $ export TMPDIR=$PWD/tmp GIT_CONFIG_GLOBAL=/dev/null CC=gcc; mkdir tmp; ln -s p link; tiny p
  $ sides='build/lever/compile_time/baseline_raw_traces build/lever/compile_time/raw_traces'

The baseline keeps to its own tree, though the build goes by PWD, or names the user's, even through a link.

  $ sed -i 's/return 0/return 7/' a.c
  $ traced --baseline-ref main -- make 'O=$(PWD)'; ./app
  [7]
  $ traced --baseline-ref main --clean "rm -f $PWD/*.o" -- make -C$PWD/../link O=$PWD; ls *.o | xargs; ./app
  a.o b.o m.o
  [7]
  $ units build/lever/compile_time/baseline_raw_traces
  a.c,b.c,m.c

Where it still would not, it is stopped first, even if the build ignores the failure.

  $ MINE=$PWD traced --baseline-ref main -- sh -c 'gcc -c a.c -o $MINE/a.o; true'; gcc a.o b.o m.o -o app; ./app
  [1]
  lever: the baseline was stopped: it would write to */p/a.o, which is yours and not its own; * (glob)
  [7]
  $ MINE=$PWD traced --baseline-ref main -- sh -c 'gcc -c $MINE/a.c'; traced --baseline-ref main -- gcc -c a.c -o "${PWD%/p}/shared.o"
  [1]
  lever: the baseline was stopped: it would compile */p/a.c, * (glob)
  [1]
  lever: the baseline was stopped: it would write to */shared.o, * (glob)

What was up to date is not "removed", and the gate does not pass it. After a clean, it is removed.

  $ rm a.o; traced --baseline-ref main -- make; lever build diff $sides --fail-over 10 2>&1 | grep -e rebuilt -e removed -e better
  lever: warning: left out 2 translation units that are still there but not rebuilt, such as b.c; clean first, * (glob)
  lever: --fail-over cannot vouch for sources that were not rebuilt
  $ traced --baseline-ref main --clean true -- sh -c 'gcc -c a.c; grep -q 7 a.c || gcc -c b.c'; changes $sides 2>/dev/null | grep ' tu '
  removed tu b.c

A source that is renamed takes its headers along, which is no change in them, whatever the times.

  $ git checkout -q a.c; git mv b.c c.c
  $ for cc in gcc clang; do
  >   traced --baseline-ref main -- sh -c "$cc -c [abc].c"
  >   trace=build/lever/compile_time/raw_traces/default/c_c.json; jq '.traceEvents |= map(if .dur then .ts *= 50 | .dur *= 50 else . end)' $trace > ../slow; mv ../slow $trace
  >   changes $sides 2>/dev/null
  > done
  added tu c.c
  removed tu b.c
  added tu c.c
  removed tu b.c
  $ git mv c.c b.c

The baseline starts from the build folder's cache, less what leads into the user's folders.

  $ printf '%s\n' 'set(MADE ${CMAKE_SOURCE_DIR}/made CACHE PATH "")' 'file(WRITE ${MADE} ${CMAKE_SOURCE_DIR})' >> CMakeLists.txt; git add CMakeLists.txt; rm -r build; commit
  $ cmake -B ../b -GNinja -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_FLAGS="-I$PWD -DMINE" -DCMAKE_ARCHIVE_OUTPUT_DIRECTORY=${PWD%/p}/libs > /dev/null
  $ traced -B ../b --target l --baseline-ref main; grep -c 'differ in' ../log
  0
  [1]
  $ test "$(cat made)" = "$PWD"
  $ test ! -e ../libs/libl.a && test -e ../b/compile_time/build/libl.a
  $ jq -r '.compiler, (.arguments[] | select(test("^-[DOI]")))' ../b/compile_time/baseline_raw_traces/l/a_c.unit | xargs
  clang -I*/lever-baseline-*/baseline -DMINE -O3 -DNDEBUG (glob)

Sides that were compiled differently get a warning.

  $ MINE=$PWD traced --baseline-ref main -- sh -c 'if [ $PWD = $MINE ]; then clang -O2 -I$PWD -c a.c; else gcc -I$PWD -c a.c; fi'; grep 'differ in' ../log
  lever: warning: the two sides differ in compiler or flags for 1 translation unit, such as a.c, where 'gcc' became 'clang -O2'

A folder with runs below it stands for the current one, or they are listed.

  $ traced --baseline-ref main --repeat 2 -- gcc -c a.c; traced -- sh -c 'gcc -c b.c; false' > /dev/null; units .
  a.c
  $ lever build summary ..
  lever: .. holds several builds; name one of: ../b/compile_time/raw_traces, ../p/build/lever/compile_time/raw_traces
  [1]
  $ rm -r build/lever/compile_time/{raw_traces,repeats}; lever build summary build
  lever: build holds no finished build of the current tree; name one of: */baseline_raw_traces, */partial/raw_traces (glob)
  [1]

The checkout of a lever that was killed goes with the next baseline.

  $ "$(type -P lever)" build run --baseline-ref main -- sh -c 'case $PWD in */baseline) touch "$0"; until [ -e "$0.go" ]; do sleep 0.01; done;; *) gcc -c a.c;; esac' "$PWD/../began" >/dev/null 2>&1 & victim=$!
  $ await ../began; { kill -KILL $victim; wait $victim; } 2>/dev/null; touch ../began.go
  $ ls -A ../tmp | grep -c lever-baseline; git worktree list | wc -l
  1
  2
  $ traced --baseline-ref main -- gcc -c a.c; ls -A ../tmp | grep lever-baseline; git worktree list | wc -l
  1
