  $ . "$TESTDIR/../env.sh"; . "$TESTDIR/builds.sh"
  $ need gcc clang cmake ninja git ccache
  $ export GIT_CONFIG_GLOBAL=/dev/null CCACHE_DIR=$PWD/cache; tiny p

Each source of one gcc command has its own time and includes. A repeat removes only what the first run wrote.

  $ echo mine > a.o; traced --repeat 2 -- gcc a.c b.c m.c; cat a.o; rows tus '.name, .headers > 0, .total_ns > 0' summary build/lever | sort
  mine
  a.c true true
  b.c true true
  m.c true true
  $ echo mine > h.o; traced --repeat 2 -- sh -c 'test -e b.o || gcc -c b.c h.h'; cat h.o; units build/lever/compile_time/repeats/2; rm h.h.gch
  mine
  b.c,h.h

whatif is suggested for gcc too, and an empty event report does not cost the summary.

  $ traced -- gcc -c a.c -- -n 5; grep -e next -e 'no event' -e '^1 translation unit' ../log | cut -c-37 | sort
  1 translation unit* (glob)
  lever: next: lever build whatif * (glob)
  lever: warning: wrote no event report

Response files and -x are understood, and the project still gets a trace that it asks for.

  $ cp m.c m.inc; echo '-c @inner' > rsp; echo "'a.c' -o own.o -ftime-trace" > inner
  $ traced -- sh -c 'clang @rsp; clang -x c -c m.inc; clang -x c -c /dev/null'; units; grep -c 'next: lever build whatif' ../log
  a.c,m.inc
  1
  $ ls *.json; cmp own.json build/lever/compile_time/raw_traces/default/a_c.json
  own.json

A source that cannot be preprocessed again is named.

  $ traced -- sh -c 'cp a.c gone.c; gcc -c gone.c; rm gone.c'; grep again ../log
  lever: warning: gone.c could not be preprocessed again, so the includes there are unknown

CMake's tests of the compiler are no part of the build.

  $ echo 'add_compile_definitions(MINE)' > mine.cmake
  $ traced -- sh -c 'CC=clang cmake -B b -GNinja -DCMAKE_PROJECT_INCLUDE=$PWD/mine.cmake "-DCMAKE_C_COMPILER_LAUNCHER=env;SEEN=y;ccache" && ninja -C b l'; units
  a.c,b.c

lever's build has that folder's include and launcher, and clang is known behind that.

  $ traced -B b --target l; jq -r '.compiler, (.arguments[] | select(. == "-DMINE"))' b/compile_time/raw_traces/l/a_c.unit
  clang
  -DMINE
