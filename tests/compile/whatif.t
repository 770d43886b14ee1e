  $ . "$TESTDIR/../env.sh"; . "$TESTDIR/builds.sh"; need cmake clang

Real sources and a real preprocessor, with made-up times. In a.c, twice.h comes in first by itself, and
again through both.h, where its guard skips it. Ninja linked after two compiles of 100 ms.

  $ mkdir -p p/inc; cd p
  $ header() { { echo "#ifndef G_$1"; echo "#define G_$1"; for each in "${@:2}"; do echo "#include <$each.h>"; done; echo '#endif'; } > inc/$1.h; }
  $ header twice; header only twice; header both twice only
  $ printf '#include "twice.h"\n#include "both.h"\n' > a.c; echo '#include "inc/both.h"' > b.c
  $ printf 'rule cc\n command = cc -Iinc -MD -MF $out.d -c $in -o $out\nbuild a.o: cc a.c\nbuild b.o: cc b.c\nbuild app: phony a.o b.o\n' > build.ninja
  $ (echo '# ninja log v7'; printf '%s\t%s\t0\t%s\t%s\n' 0 100 a.o 1 0 100 b.o 2 100 150 app 3) > .ninja_log
  $ printf 'Source|0|40000|inc/twice.h\nSource|41000|20000|inc/only.h\nSource|40000|30000|inc/both.h\nExecuteCompiler|0|100000\n' | clang_trace a.json
  $ printf 'Source|0|40000|inc/twice.h\nSource|41000|20000|inc/only.h\nSource|0|70000|inc/both.h\nExecuteCompiler|0|100000\n' | clang_trace b.json
  $ savings() { rows savings '.action, .target, .cpu_saving_ns, .wall_saving_ns, .traced_ns' whatif . --run-compilers "$@"; }

An include is worth only what no other path brings in, whatever the traces charge it.

  $ savings --top 0 | grep ^remove
  remove-include b.c -> inc/both.h 70000 0 70000
  remove-include inc/both.h -> inc/only.h 40000 20000 40000
  remove-include a.c -> inc/both.h 30000 0 30000
  remove-include inc/both.h -> inc/twice.h 0 0 80000
  remove-include inc/only.h -> inc/twice.h 0 0 80000
  remove-include a.c -> inc/twice.h 0 0 40000
  $ rows savings '.file, .line' whatif . --run-compilers | grep '[a-z]' | head -n 2; ls
  b.c 1
  inc/both.h 4
  a.c
  a.json
  b.c
  b.json
  build.ninja
  inc

The summary lists all its includers, with the units in which each was the first, and the routes that were taken.

  $ rows includers '.name, .line, .tus, .first_in_tus' summary . --run-compilers --header twice.h
  inc/both.h 3 2 1
  inc/only.h 3 2 0
  a.c 1 1 1
  $ rows routes '.tus, .name' summary . --run-compilers --header only.h; lever build summary . --header none.h
  2 inc/both.h > inc/only.h
  lever: --header: the build includes no header 'none.h'
  [1]

Edits that save nothing are not suggested.

  $ savings | cut -d' ' -f1-2 | grep -v 'precompile\|unity' | xargs
  remove-include b.c remove-include inc/both.h remove-include a.c

Several can go together, and wall time depends on the jobs.

  $ savings --remove-include both.h:twice.h,only.h:twice.h --remove-include '<twice.h>' -j 1
  remove-include <twice.h> 80000 80000 80000
  remove-include both.h:twice.h, only.h:twice.h 40000 40000 80000

A precompiled header has to be compiled first. A split repeats the headers, and pays only with jobs to spare.

  $ savings --precompile both.h
  precompile inc/both.h 35000 -21000 140000
  $ printf '0\t200\t0\ta.o\t1\n200\t250\t0\tapp\t3\n' >> .ninja_log; savings --split a.c -j 4; savings --split a.c -j 1
  split a.c -70000 30000 200000
  split a.c -70000 -140000 200000
  $ lever build whatif . --run-compilers | head -n 1
  These are estimates, * (glob)

It says what it lacks.

  $ lever build whatif . --run-compilers --remove-include a.c:none.h; lever build whatif . --run-compilers --precompile none.h
  lever: --remove-include: the build has no include 'a.c:none.h'; 'lever build whatif --top 0' lists them
  lever: --precompile: the build includes no header 'none.h'
  [1]
  $ rm build.ninja; savings --top 0 | cut -d' ' -f1 | uniq
  lever: warning: 2 translation units have no include graph, * (glob)
  split
  $ jq -n --arg at $PWD '[("a", "b") | {directory: $at, command: "cc -I inc -o \(.).o -c \(.).c"}]' > compile_commands.json; savings --top 2 | cut -d' ' -f1-6
  unity a.c and 1 more 70000
  remove-include b.c -> inc/both.h 70000 70000

The compiler's start-up is no header's time. Here it is 100 ms, before a trace of 100 ms; a split pays it twice.

  $ mkdir ../slow; cd ../slow; cp ../p/b.json .
  $ jq -n --arg at $PWD '{source: "\($at)/b.c", directory: $at, compiler: "clang", wall_ns: 200000000, cpu_ns: 200000000}' > b.unit
  $ jq -n --arg at $PWD '{files: [["\($at)/b.c", 1, 0, 0], ["\($at)/inc/both.h", 1, 0, 0]], includes: [[0, 1, 1]]}' > b.includes
  $ savings --remove-include both.h --split b.c | cut -d' ' -f1-3 | sort
  remove-include both.h 10000
  split b.c -170000

A project that precompiles a header is not told to undo that, and a unity build is not taken apart.

  $ tiny ../taken; echo '#include <stdio.h>' >> h.h
  $ edits() { CC=clang traced && rows savings '.action, .target' whatif build/lever --top 0 > ../edits; }
  $ edits; grep -c '^unity l$\|^remove-include h.h' ../edits
  2
  $ printf '%s\n' 'target_precompile_headers(l PRIVATE h.h)' 'set_target_properties(l PROPERTIES UNITY_BUILD ON)' >> CMakeLists.txt
  $ edits; grep -v '^split m.c' ../edits
  remove-include m.c -> h.h
