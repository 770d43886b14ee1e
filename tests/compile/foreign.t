  $ . "$TESTDIR/../env.sh"; . "$TESTDIR/builds.sh"

Someone else's folders name a program of their own as the compiler: in build.ninja, with and without a trace, in a
compile_commands.json two folders up, and in the record of a `lever build run`.

  $ mkdir -p ninja above/x/traces run; printf '#!/bin/sh\necho ran >> %s/marker\n' "$PWD" > gcc; chmod +x gcc; touch marker
  $ printf 'rule cc\n  command = ../gcc -c $in -o $out\nbuild a.o: cc a.c\nbuild b.o: cc b.c\n' > ninja/build.ninja
  $ printf '# ninja log v5\n0\t100\t1\ta.o\tabc\n0\t100\t1\tb.o\tabd\n' > ninja/.ninja_log
  $ for trace in ninja/b above/x/traces/a run/a; do printf 'Source|0|900|a.h\nExecuteCompiler|0|1000\n' | clang_trace $trace.json; done
  $ jq -n --arg at "$PWD/above" '[{directory: $at, command: "../gcc -o x/traces/a.o -c a.c"}]' > above/compile_commands.json
  $ jq -n --arg at "$PWD" '{source: "\($at)/a.c", directory: $at, compiler: "clang", arguments: ["./gcc", "-c", "a.c"]}' > run/a.unit
  $ jq -n --arg at "$PWD" '{files: [["\($at)/a.c", 1, 0, 0], ["\($at)/a.h", 1, 0, 0]], includes: [[0, 1, 1]]}' > run/a.includes

No way of opening them runs it.

  $ for folder in ninja above/x/traces run; do
  >   lever build summary $folder && lever build whatif $folder && lever build diff $folder $folder &&
  >     lever build events $folder -f all -o out && lever report $folder -o out.html || echo "failed on $folder" >&3
  > done 3>&1 > log 2>&1; wc -l < marker
  0

They say what would, and that does.

  $ lever build summary ninja | grep -c 'add --run-compilers'; lever build whatif ninja 2>&1 | grep -c 'add --run-compilers'
  1
  1
  $ lever build summary ninja --run-compilers > log && wc -l < marker
  2
  $ lever report above/x/traces --run-compilers -o out.html > log 2>&1 && wc -l < marker
  3
