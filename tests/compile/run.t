  $ . "$TESTDIR/../env.sh"; . "$TESTDIR/builds.sh"
  $ need clang++ g++ cmake ninja git make ccache

A project that sets ccache as its launcher, and an edit that is not committed.

  $ export TMPDIR=$PWD/tmp CCACHE_DIR=$PWD/cache GIT_CONFIG_GLOBAL=/dev/null; mkdir -p tmp 'my project/include/lib'; cd 'my project'
  $ cat > CMakeLists.txt <<'EOF'
  > cmake_minimum_required(VERSION 3.19)
  > project(p CXX)
  > set(CMAKE_CXX_COMPILER_LAUNCHER ccache)
  > add_library(lib a.cpp)
  > target_include_directories(lib PUBLIC include)
  > target_compile_definitions(lib PUBLIC DEPTH=9)
  > add_executable(app main.cpp)
  > EOF
  $ cat > CMakePresets.json <<'EOF'
  > {"version": 3, "configurePresets": [{"name": "base", "hidden": true, "generator": "Ninja", "binaryDir": "${sourceDir}/out/${presetName}"},
  >  {"name": "dev", "inherits": "base", "cacheVariables": {"CMAKE_CXX_COMPILER": "clang++"}}]}
  > EOF
  $ printf 'app: a.o main.o\n\t$(CXX) a.o main.o -o app\nCPPFLAGS = -Iinclude -DDEPTH=9\n' > Makefile; printf 'out\nbuild\napp\n*.o\n' > .gitignore
  $ echo 'template <int N> struct count : count<N - 1> {}; template <> struct count<0> {}; extern count<DEPTH> few;' > include/lib/a.h
  $ echo '#include "lib/a.h"' > a.cpp; echo 'int main() {}' > main.cpp; echo mine > a.json
  $ git init -q -b main; git add .; git -c user.name=test -c user.email=test@example.com commit -qm start
  $ run() { lever build run --try-budget 0 "$@" > ../log 2>&1 || { echo "[$?]"; grep -e 'error:' -e '^lever' ../log | grep -v 'lever: building'; }; }
  $ untouched() { git status --short; git worktree list | wc -l; ls "$TMPDIR"; }

It writes CCCL's layout, takes CCCL's spelling, and traces everything each time, cached or not.

  $ cmake --preset dev > /dev/null && cmake --build out/dev > /dev/null
  $ run -preset dev -target lib --granularity 0; (cd out/dev/compile_time; find [d-z]* -name '*.json' -o -name '*.csv' | sort)
  event_reports/summary.json
  event_reports/top-15-file-processing-exclusive-same-filter-by-total.csv
  perfetto_traces/lib/a_cpp.perfetto.json
  raw_traces/lib/a_cpp.json
  tu_summary.csv
  $ rows headers '.name, .chain, .lines' summary out/dev
  include/lib/a.h a.cpp 1
  $ run -preset dev -skip-build -no-prepare-perfetto -tu-csv ../tus.csv -- -f frontend -n 3; ls out/dev/compile_time/event_reports/top-3*; cut -d, -f1 ../tus.csv
  out/dev/compile_time/event_reports/top-3-frontend-inclusive-by-total.csv
  tu_input
  a.cpp

The folder still builds without lever's help.

  $ cmake --build out/dev > /dev/null && out/dev/app && ls out/dev/compile_time/raw_traces | xargs
  build.info lib ninja.log

A baseline is built in a worktree, which goes again.

  $ echo 'count<800> many;' > include/lib/new.h; echo '#include "new.h"' >> include/lib/a.h
  $ run --preset dev --baseline-ref main --repeat 2; grep 'lever: building' ../log | sed "s|$PWD|.|"; untouched
  lever: building ., run 1 of 2
  lever: building main, run 1 of 2
  lever: building main, run 2 of 2
  lever: building ., run 2 of 2
   M include/lib/a.h
  ?? include/lib/new.h
  1
  $ changes out/dev/compile_time/{baseline_raw_traces,raw_traces} 2>/dev/null | grep -e 'header' -e 'a.cpp' -e '<800>'
  added header include/lib/new.h
  added template count<800>
  worse header include/lib/a.h
  worse tu a.cpp
  $ grep -c '2 baseline and 2 current runs' ../log; ls out/dev/compile_time/perfetto_traces | xargs
  1
  baseline current

A failed build shows the compiler's error, and keeps the last good traces. Slips show before any build.

  $ echo 'int broken(' >> main.cpp; run --preset dev --baseline-ref main | sed -n '1p; /error:/{s/:.*//p; q}'; tail -n 1 ../log; git checkout -q main.cpp
  [1]
  */main.cpp (glob)
  lever: the build failed: cmake exited with status 1
  $ untouched | tail -n 1; ls out/dev/compile_time/raw_traces/lib/*.json*
  1
  out/dev/compile_time/raw_traces/lib/a_cpp.json* (glob)
  $ run --preset deb; run --baseline-ref nowhere; run -- -f '('; run --target lib -- make
  [2]
  lever: --preset: * has no configure preset 'deb'; there is dev (glob)
  [1]
  lever: --baseline-ref: * has no commit 'nowhere'; in a shallow clone, fetch it first (glob)
  [2]
  lever: --filter: '(' is not a regular expression: * (glob)
  [2]
  lever: --target is for CMake, and does not go with a build command

An interrupt stops the build and all that it started, and the worktree still goes.

  $ env lever build run --baseline-ref main -- sh -c 'sleep 60 & echo $! > ../pid; mv ../pid ../ready; wait' 2> ../log &
  $ await ../ready; git worktree list | wc -l; kill -INT $!; wait $!; echo $?; untouched | tail -n 1; ! grep -qs '(sleep) [RS]' /proc/$(cat ../ready)/stat
  2
  130
  1

Any build command will do, however it names its compiler. clang's trace does not land on the user's a.json.

  $ run -- make CXX="ccache $(command -v clang++)" -- -f total-compilation; rows tus .name summary build/lever | sort; cat a.json
  a.cpp
  main.cpp
  mine
  $ run -- make
  [1]
  lever: make ran no compiler that lever could see; if all was up to date, clean first, or add --clean 'make clean'
  $ run -- clang++ -Iinclude -DDEPTH=9 a.cpp main.cpp -o app; rows tus '.name, .headers' summary build/lever | sort; lever build summary build/lever | grep -c gcc
  a.cpp 2
  main.cpp 0
  0
  [1]

gcc has times and include sizes, and they are evidence enough of an added header.

  $ run --baseline-ref main --clean 'rm -f *.o' -- make CXX=g++; grep -c '^added  *header.*include/lib/new.h' ../log
  1
  $ rows headers '.name, .lines' summary build/lever | grep lib/; lever build summary build/lever | sed -n 2p
  include/lib/a.h 2
  include/lib/new.h 1
  They have only times and include sizes: gcc cannot write a time trace, and clang

Headers get a source each, compiled as the project's libraries ask; or by themselves, where there is no project.

  $ run -preset dev --headers '**/a.h'; cut -d, -f1 out/dev/compile_time/tu_summary.csv; ls out/dev/compile_time/raw_traces/*/*.json
  tu_input
  include/lib/a.h
  out/dev/compile_time/raw_traces/lever_headers/include__lib__a_h.json
  $ lever build tus --build-dir out/dev --output-csv ../tus.csv; cmp ../tus.csv out/dev/compile_time/tu_summary.csv
  $ rm CMakeLists.txt; CC=clang run -B build/bare --headers 'include/*/[a].h' --cmake-options "-DCMAKE_CXX_FLAGS='-DDEPTH=3 -O1'"; rows tus .name summary build/bare
  build/bare/headers/lever_headers/include/lib/a.h.cpp
  $ run --headers '*.hpp'
  [2]
  lever: --headers: no file in * matches '*.hpp' (glob)
