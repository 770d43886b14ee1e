  $ . "$TESTDIR/../env.sh"; . "$TESTDIR/builds.sh"

Recursion counts once, equal spans nest, a header under a function's body leaves its includer's self
time, system headers are listed, and a file has one name however it was reached.

  $ nvcc_trace t/a.json /r/a.cu <<'EOF'
  > H|410|30|/sys/x/../deep.h
  > B|400|200|f()
  > H|100|800|/r/inner.h
  > H|100|800|/r/outer.h
  > C|1010|50|n::r [n::r<1>]
  > C|1005|60|n::r [n::r<2>]
  > C|1000|90|n::r [n::r<1>]
  > F|1100|5|n::operator< [n::operator< <int>(int)]
  > CUDA C++ Front-End|0|2000|/r/a.cu
  > OptFunction|2010|40|_ZN26_INTERNAL_55e26110_4_a_cu_1gEv
  > LibNVVM|2000|100|/tmp/x.bc
  > cudafe++|2200|300||2
  > EOF
  $ printf 'H|0|70|/sys/deep.h\nC|100|95|n::r [n::r<2>]\n' | nvcc_trace t/b.json /r/b.cu
  $ summary=(summary t --repo-root /r)
  $ rows tus '.name, .total_ns, .headers_ns' "${summary[@]}"
  a.cu 2500 800
  b.cu 195 70
  $ rows headers '.name, .total_ns, .self_ns, .count, .tus, .chain' "${summary[@]}"
  inner.h 800 770 1 1 a.cu > outer.h
  outer.h 800 0 1 1 a.cu
  /sys/deep.h 100 100 2 2 b.cu
  $ rows templates '.name, .total_ns, .self_ns, .count, .top_tus' "${summary[@]}" --top 2
  n::r<2> 155 105 2 b.cu, a.cu
  n::r<1> 90 80 2 a.cu
  $ rows families '.name, .total_ns, .self_ns, .count' "${summary[@]}"
  n::r 185 185 4
  n::operator< 5 5 1
  $ rows functions '.name, .total_ns' "${summary[@]}"
  f() 200
  _INTERNAL::g() 40
  $ rows phases '.name, .total_ns' "${summary[@]}"
  parsing 1975
  cudafe++ 300
  instantiating templates 190
  other 130
  optimising 100

Of Ninja's log, only the last build counts. The critical path follows the build file.

  $ mkdir b; cat > b/build.ninja <<'EOF'
  > lib = lib$ x.a
  > rule cc
  >   command = mycc -c $in -o $out
  > build gen.h gen.c: cc gen.py
  > build a.o: cc a.c || $
  >     ./gen.h
  > include more.ninja
  > EOF
  $ printf 'build b.o: cc b.c\r\nbuild $lib: cc a.o\r\nbuild app: cc b.o | ${lib} |@ late\r\nbuild late: cc\r\n' > b/more.ninja
  $ log() { echo "# ninja log v$1"; printf '%s\t%s\t0\t%s\tabc\n' 0 9000 a.o 0 100 gen.h 0 100 gen.c 100 500 a.o 0 550 b.o 500 600 'lib x.a' 600 800 app; }
  $ for version in 5 6 7; do log $version > b/.ninja_log
  >   rows build '.steps, .wall_ns, .busy_ns, .link_ns, .critical_path_ns, .peak_jobs, .parallelism' summary b; done | uniq -c
        3 5 800000 1350000 300000 800000 2 1.6875
  $ rows critical_path .name summary b; rows links .name summary b
  gen.h
  a.o
  lib x.a
  app
  app
  lib x.a

With no traces, as from gcc, the log still gives each compile's time. With no build file, the path is a guess.

  $ rm b/build.ninja; printf '900\t9' >> b/.ninja_log; lever build summary b
  2 translation units took 950 ms to compile.
  They have only times and include sizes: gcc cannot write a time trace, and clang
  and nvcc do so only when asked, as 'lever build run' does.
  Ninja's last build: 5 steps in 800 ms; parallelism 1.69 (at most 2); critical path 750 ms.
  These are the top of each list; --top N shows more.
  
   total  translation unit
  550 ms  b.o
  400 ms  a.o
  
    time  link step
  200 ms  app
  100 ms  lib x.a
  
    time  critical path (guessed, with no build.ninja)
  550 ms  b.o
  200 ms  app
  lever: warning: */b/.ninja_log: skipped 1 malformed line (glob)

File times tell builds apart where the ends do not, and find the last one in a log that Ninja has compacted.

  $ at() { printf '%s\t%s\t%s000000\t%s\tabc%s\n' $1 $2 $((1700000000000 + $3 + $2)) $4 $4; }
  $ (echo '# ninja log v5'; at 0 100 0 a.o; at 0 900 60000 b.o) > b/.ninja_log; rows build '.steps, .wall_ns' summary b
  1 900000
  $ (echo '# ninja log v5'; at 0 900 60000 b.o; at 0 100 0 a.o; at 0 50 60000 c.o) > b/.ninja_log; rows build '.steps, .wall_ns' summary b
  2 900000
  $ (echo '# ninja log v7'; at 0 5 0 clean; at 0 900 10 b.o) > b/.ninja_log; rows build .steps summary b
  1
  $ log 4 > old.log; lever build summary t --ninja-log old.log; lever build summary nowhere
  lever: old.log: a Ninja log of version 4; lever reads 5 to 7
  lever: nowhere: No such file or directory
  [1]

Two programs each have their own main() and helper(), but one instance of a template is the same in both.

  $ cd "$CRAMTMP"; for program in one two; do
  >   printf '%s\n' 'Source|0|3000|/usr/include/c++/12/vector' 'Source|3000|2000|/usr/include/boost/any.hpp' \
  >     "Source|5000|1000|$PWD/lib/$program.h" 'InstantiateClass|11000|1000|std::vector<int>' 'InstantiateClass|10000|5000|geo::Map<int>' \
  >     'OptFunction|20000|4000|main' 'OptFunction|30000|2000|_ZN3geo6helperEv' 'OptFunction|40000|1000|_ZNSt6vectorIiE5clearEv' \
  >     'ExecuteCompiler|0|50000' | clang_trace programs/CMakeFiles/$program.dir/main.cpp.json
  > done
  $ rows functions '.name, .program, .total_ns' summary programs
  main one 4000
  main two 4000
  std::vector<int>::clear()  2000
  geo::helper() one 2000
  geo::helper() two 2000
  $ cp -r programs slower; sed -i 's/"_ZN3geo6helperEv"/"main"/' slower/CMakeFiles/two.dir/main.cpp.json
  $ rows changes '.name, .program, .current_ns' diff programs slower --all | grep ^main | grep -v cpp | sort
  main one 4000
  main two 6000

Self times add up by namespace, and by library.

  $ rows namespaces '.name, .total_ns, .templates_ns, .tus' summary programs --by namespace
  geo 12000 8000 2
  (global) 8000 0 2
  std 4000 2000 2
  $ rows libraries '.name, .total_ns, .tus' summary programs --by library
  (C++ standard library) 6000 2
  boost 4000 2
  lib 2000 2
