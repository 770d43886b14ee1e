Not for sanitized builds: it compiles its programs without a sanitizer.

Lines are found however the program was built.

  $ . "$TESTDIR/env.sh"; cp "$TESTDIR/programs/busy.c" .
  $ inlined=$(line_of inlined busy.c) libc=$(line_of libc busy.c)
  $ finds() {
  >   lever record --sample -- "$@" 2>/dev/null; lever export trace.lever -o stacks.folded 2>/dev/null
  >   grep -q ';main;outer;inlined ' stacks.folded || echo "no stack through inlined code: $*"
  >   grep -q ';main;clear;.' stacks.folded || echo "no stack through libc: $*"
  > }
  $ for how in 'gcc -gdwarf-4' 'gcc -gdwarf-5 -gz -no-pie' 'gcc -g -gsplit-dwarf' 'clang -gdwarf-5' \
  >     'clang -gdwarf-4 -gsplit-dwarf' 'gcc -g -flto -fno-asynchronous-unwind-tables'; do
  >   $how -O2 -I"$SOURCE/include" -c busy.c && compile $how -O2 busy.o -o busy && finds ./busy 0.25
  >   causal --fixed-line $inlined --experiment-time 5ms -- ./busy 0.6 || echo "with $how"
  > done

Debug information may be in a file of its own. Time in libc goes to the line that called it.

  $ compile gcc -O2 -g busy.c -o busy
  $ objcopy --only-keep-debug busy busy.debug; strip busy; objcopy --add-gnu-debuglink=busy.debug busy
  $ causal --experiment-time 5ms -- ./busy 1.1; tried | grep -c -x -e $inlined -e $libc
  2

Without it there are functions, and without symbols their addresses.

  $ compile gcc -O2 busy.c -o busy; causal --experiment-time 5ms -- ./busy 1; tried | xargs
  lever: warning: */busy has no debug information, so the targets are whole functions; compile it with -g, and do not strip it, to get lines (glob)
  clear outer step
  $ address=$(nm busy | awk '$3 == "outer" { sub(/^0+/, "", $1); print $1 }'); strip busy
  $ causal --experiment-time 5ms -- ./busy 1 2>/dev/null; tried | grep -c -x "busy+0x$address"
  1
  $ causal --fixed-line $inlined -- ./busy 0.6
  lever: --fixed-line: */busy has no debug information; compile it with -g, and do not strip it (glob)
  [1]

A library that is opened late is in scope, unless the scope is narrowed.

  $ cp busy.c plugin.c; compile gcc -O2 -g -shared -fPIC plugin.c -o plugin.so; compile gcc -O2 -g busy.c -o busy
  $ causal --experiment-time 5ms -- ./busy 1 ./plugin.so; tried | grep -c '^plugin.c:'
  1
  $ causal --experiment-time 5ms -b MAIN --- ./busy 0.8 ./plugin.so; tried | grep -c '^plugin.c:'
  0
  [1]
  $ causal --experiment-time 5ms -s '%/plug%.c' -- ./busy 0.8 ./plugin.so; tried | grep -c '^busy.c:'
  0
  [1]

Fortran.

  $ cat > sum.f90 <<'END'
  > program total
  >   use lever
  >   integer :: i, j
  >   real(8), volatile :: x = 0
  >   do i = 1, 100000
  >     do j = 1, 20000; x = x + sin(dble(j)); end do
  >     call lever_progress("step ")
  >   end do
  > end program
  > END
  $ compile gfortran -O2 -g "$SOURCE/include/lever/lever.f90" sum.f90 -o sum
  $ causal --duration 1s -- ./sum; targets '"\(.target | sub(".*/"; "")) \(.progress)"'
  sum.f90:6 step
