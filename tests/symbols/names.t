Not for sanitized builds: it compiles its programs without a sanitizer.

  $ . "$TESTDIR/env.sh"; need g++ clang++ gfortran

Methods in an anonymous namespace have their class, and lambdas their place, whether or not they are inlined.

  $ for compiler in g++ clang++; do
  >   $compiler -O2 -g "$TESTDIR/programs/names.cpp" -o names && sample ./names && hot | grep :: | sed 's/\(cpp:[0-9]*\):[0-9]*}/\1}/'
  > done
  (anonymous namespace)::Parser::run
  (anonymous namespace)::Writer::run
  main::{lambda at names.cpp:29}::operator()
  main::{lambda at names.cpp:33}::operator()
  (anonymous namespace)::Parser::run()
  (anonymous namespace)::Writer::run()
  main::{lambda at names.cpp:29}::operator()
  main::{lambda at names.cpp:33}::operator()

Fortran's names are the source's.

  $ gfortran -O1 -g -cpp -ffree-line-length-none "$TESTDIR/programs/names.f90" -o heat && sample ./heat
  $ hot | grep -e heat -e area -e solve
  heat
  shapes::area
  solve
  solve::sweep

A JIT compiler's perf map names its code, under either sampler. A later line overrides an earlier one.

  $ gcc -O1 "$TESTDIR/programs/jit.c" -o jit
  $ for sampler in auto timer; do
  >   rm "$(LEVER_SAMPLER=$sampler sample ./jit)"; hot | grep -e first -e second
  > done
  first
  second, compiled
  first
  second, compiled
