  $ . "$TESTDIR/../env.sh"; . "$TESTDIR/builds.sh"; need cmake ninja gcc clang git
  $ export TMPDIR=$PWD/tmp CMAKE_GENERATOR=Ninja; mkdir tmp; mkdir -p 'my project/inc'; cd 'my project'

Each source has one include that could go, for all that the graph shows. Only some really can.

  $ header() { printf '%s\n' '#pragma once' "${@:2}" > inc/$1.h; }
  $ header heavy '#include "small.h"' "$(seq -f 'int heavy%g(void);' 2000)"; header small 'typedef int small;'
  $ header common '#include "heavy.h"' 'small common(void);'
  $ header config '#define FAST 1'; header body 'int body(void) { return 1; }'
  $ printf '#include "common.h"\nstatic int twin = 2;\nint a(void) { return heavy1() + twin; }\n' > a.c
  $ printf '#include "common.h"\nstatic int twin = 1;\nint b(void) { return twin; }\n' > b.c
  $ printf '#include "common.h"\r\nint c(void) { return 0; }' > c.c
  $ printf '#include "config.h"\n#include "body.h"\n#include "common.h"\n#if FAST\nint d = 1;\n#else\nint d = 2;\n#endif\n' > d.c
  $ printf '#define _FILE_OFFSET_BITS 64\n#include "common.h"\n#include <stdio.h>\nint e;\n' > e.c
  $ printf '#include "common.h"\n#include <stdio.h>\nFILE *f;\n' > f.c
  $ printf 'cmake_minimum_required(VERSION 3.19)\nproject(p C)\nadd_library(l a.c b.c c.c d.c f.c e.c)\ntarget_include_directories(l PRIVATE inc)' > CMakeLists.txt
  $ echo 'gcc/' > .gitignore; git init -q && commit
  $ CC=gcc traced -B gcc --try-budget 100000; grep -c 'trying edits on copies, in up to' ../log
  1
  $ steps() { lever build whatif "${@:2}" --format json | jq -r --arg it "$1" '.tables as $all |
  >   ($all.savings | map("\(.action) \(.target)" | startswith($it)) | index(true) + 1) as $row |
  >   $all.savings[$row - 1].compiles, ($all.edits[] | select(.row == $row) | .step)'; }

What is listed compiles, with the largest saving first. The rest is there for the asking.

  $ lever build whatif gcc --format json | jq -c '.tables.savings | map(select(.action != "split")) |
  >   [(map(.compiles) | unique), . == sort_by(-.cpu_saving_ns), (map(.measured_cpu_saving_ns) | unique)]'
  [[true],true,[null]]
  $ jq -r '.timed_headers[][0]' gcc/compile_time/raw_traces/edits.tried | grep -c 'stdio.h$\|inc/common.h'
  2

A header loses an include, and gets the one part of it that it needs. The one source that needs the rest includes it.

  $ steps 'remove-include inc/common.h -> inc/heavy.h' gcc
  true
  inc/common.h:2: remove the include of heavy.h
  inc/common.h:2: add #include "small.h"
  a.c:2: add #include "heavy.h"

A unity build leaves out a source whose names clash, and one whose macro would come too late.

  $ steps unity gcc | grep -o '^true\|[a-z]\.c'
  true
  b.c
  e.c

It is not enough to compile: the program must stay the same.

  $ rows savings '.compiles, .problem' whatif gcc --try 3 --remove-include d.c:config.h --remove-include d.c:body.h --remove-include f.c:stdio.h | sort
  false d.c would compile, but other macros would change the code of d.c
  false d.c would compile, but would no longer define body
  false f.c:3:1: error: unknown type name 'FILE'

--try measures, and prints a patch.

  $ lever build whatif gcc --try 2 --remove-include common.h:heavy.h --remove-include c.c:common.h > ../out; grep '^This' ../out
  This patch makes rows 1, 2. Give this output to 'git apply' or 'patch -p1'.
  $ git status --short; git apply ../out 2> /dev/null && git diff --stat | tail -n 1 && ninja -C gcc > /dev/null && git checkout -q .
   3 files changed, 2 insertions(+), 2 deletions(-)

The patch for a unity build, or a precompiled header, is one that CMake takes.

  $ for edit in '--unity l' '--precompile common.h'; do
  >   lever build whatif gcc --try 1 $edit --format json > ../out; jq '.tables.savings[0].measured_cpu_saving_ns | type' ../out
  >   jq -j '.tables.savings[0].patch' ../out | git apply && ninja -C gcc > /dev/null; git checkout -q .
  > done; find gcc -name 'unity_0_c.c.o' -o -name 'cmake_pch.h.gch' | wc -l
  "number"
  "number"
  2

clang's errors and its precompiled headers are understood too.

  $ CC=clang traced -B ../clang; steps remove-include ../clang --try 1 --remove-include common.h:heavy.h
  true
  inc/common.h:2: remove the include of heavy.h
  inc/common.h:2: add #include "small.h"
  a.c:2: add #include "heavy.h"
  $ steps precompile ../clang --try 1 --precompile stdio.h | grep -o '^true\|[a-z]\.c'
  true
  e.c

CMake would give a precompiled header to a module's interface too, which can have nothing before its first line.

  $ mkdir ../modules; (cd ../modules; echo '#include <stdio.h>' | tee a.cpp > b.cpp; echo 'export module m;' > m.cppm
  >   printf '%s\n' 'cmake_minimum_required(VERSION 3.20)' 'project(p CXX)' 'add_library(l a.cpp b.cpp m.cppm)' \
  >     'set_source_files_properties(m.cppm PROPERTIES LANGUAGE CXX COMPILE_OPTIONS "-std=c++20;-fmodules-ts;-Mno-modules")' > CMakeLists.txt
  >   CXX=g++ traced -B out --try-budget 0; steps precompile out --precompile stdio.h | grep -o '[a-z]*\.cpp[a-z]*\|SKIP[A-Z_]*')
  m.cppm
  SKIP_PRECOMPILE_HEADERS

A file that has changed since the build is not edited blindly, and a small budget is kept to.

  $ sed -i '1i// New.' c.c; rows savings '.compiles, .problem' whatif gcc --try 1 --remove-include c.c:common.h
   c.c:1 does not include that header by name; has it changed since the build?
  $ CC=gcc traced -B gcc --skip-configure --try-budget 1; rows savings '.compiles' whatif gcc | grep -c true; ls -A ../tmp
  0
