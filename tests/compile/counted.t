  $ . "$TESTDIR/../env.sh"; . "$TESTDIR/builds.sh"
  $ need gcc clang gfortran
  $ mkdir p; cd p

Every ending counts, a preprocessed source too, and so does a compile behind a cache that would run no compiler.

  $ for e in f95 F08 for; do printf '      subroutine s\n      end\n' > $e.$e; done
  $ echo 'int h;' > h.h; echo '#include "h.h"' > a.c; gcc -E a.c -o pre.i; cp "$(type -P true)" sccache
  $ traced -- sh -c 'for f in f95.f95 F08.F08 for.for; do gfortran -c $f; done; gcc -c pre.i; ./sccache gcc -c a.c'; units
  F08.F08,a.c,f95.f95,for.for,pre.i
  $ rows headers '.name, .tus' summary build/lever | grep '^h.h'
  h.h 2

No cell of CCCL's reports is a formula.

  $ echo 'int x;' > =1+1.h; echo '#include "=1+1.h"' > =2+2.c; traced --granularity 0 -- clang -c =2+2.c -o a.o
  $ cat build/lever/compile_time/{tu_summary.csv,event_reports/*.csv} | tr , '\n' | grep -E '^.?='
  '=2+2.c
  '=* (glob)

A trace of 8 ms from a command that took 1.3 s is not the unit's time.

  $ unit() { jq -n --arg at "$PWD" --argjson ns $2 '{source: "\($at)/a.cpp", directory: $at, compiler: "clang",
  >   arguments: ["clang", "-c", "a.cpp"], wall_ns: $ns, cpu_ns: $ns}' > $1/a.unit; }
  $ echo 'ExecuteCompiler|0|8000' | clang_trace jobs/a.json; unit jobs 1300000000; rows tus .total_ns summary jobs 2> ../log
  1300000

A run writes several reports from such a trace, and warns of it once.

  $ mkdir -p short/compile_time; cp -r jobs short/compile_time/raw_traces; jq -n --arg at "$PWD" '{repo_root: $at}' > short/compile_time/raw_traces/build.info
  $ lever build run -B short --skip-build -- true 2>&1 | grep -c 'its trace has only'
  1

A comparison leaves a trace of over 256 KB compressed, and its copy for Perfetto too. They read as before.

  $ (tiny ../large; seq -f 'int f%g(void) { return 0; }' 500 > a.c; commit
  >  traced --prepare-perfetto --baseline-ref main -- clang -c a.c b.c; find build -name '*_c*.json*' -printf '%f\n' | sort | uniq -c | xargs
  >  units; rows changes .name diff build/lever/compile_time/{baseline_,}raw_traces --all 2> ../log | grep -c '^[ab].c$')
  2 a_c.json.gz 2 a_c.perfetto.json.gz 2 b_c.json 2 b_c.perfetto.json
  a.c,b.c
  2

clang 14 ends light.h only with heavy.h, which it then leaves out. The graph puts big.h where it belongs.

  $ printf 'Source|100|9000|big.h\nSource|0|9200|light.h\nExecuteCompiler|0|10000\n' | clang_trace late/a.json; unit late 10000000
  $ jq -n --arg at "$PWD" '{files: [["a.cpp", 1, 0, 0], ["light.h", 1, 0, 0], ["heavy.h", 1, 0, 0], ["big.h", 1, 2, 0]] |
  >   map(.[0] |= "\($at)/\(.)"), includes: [[0, 1, 1], [0, 2, 2], [2, 3, 1]]}' > late/a.includes
  $ rows headers '.name, .total_ns, .chain' summary late
  big.h 9000 a.cpp > heavy.h
  heavy.h 9000 a.cpp
  light.h 200 a.cpp

Modules wait for each other as Ninja's dyndep files say.

  $ mkdir n; printf 'build %s.o: fc %s.f90 || m.dd\n  dyndep = m.dd\n' a a b b c c > n/build.ninja
  $ printf 'ninja_dyndep_version = 1.0\nbuild a.o | a.mod: dyndep\n  restat = 1\nbuild b.o | b.mod: dyndep | a.mod\nbuild c.o: dyndep | b.mod\n' > n/m.dd
  $ (echo '# ninja log v5'; printf '%s\t%s\t0\t%s\tabc\n' 0 100 a.o 0 100 a.mod 100 300 b.o 300 400 c.o) > n/.ninja_log
  $ rows critical_path .name summary n | xargs
  a.o b.o c.o

A build that began 20 ms after another ended is a build of its own.

  $ at() { printf '%s\t%s\t%s000000\t%s\tabc\n' $1 $2 $((1700000000000 + $3 + $2)) $4; }
  $ rm n/build.ninja; (echo '# ninja log v5'; at 0 100 0 a.o; at 100 400 0 app; at 0 900 420 b.o; at 900 1200 420 app) > n/.ninja_log
  $ rows build '.steps, .wall_ns' summary n
  2 1200000
