GCC passes libgomp no names, so lever finds the variables that hold each array's address.
Not for sanitized builds: AddressSanitizer moves local arrays out of their frames.

  $ . "$TESTDIR/env.sh"
  $ need gcc gfortran
  $ export LD_LIBRARY_PATH=$PROGRAMS/device
  $ names() { record --openacc -- "$1" && lever gpu trace.lever 2>/dev/null | grep -o '^1[.] .*' | sed -n 's/.*each time (\(.*\)).*/\1/p' | tr -d , | xargs -n 1 | sort | xargs; }

A static array, a global pointer, an array on the stack and a local pointer, with and without optimisation.

  $ cat >names.c <<'END'
  > #include <stdlib.h>
  > float *global;
  > int main(void)
  > {
  > 	static float table[20000];
  > 	float stacked[20000] = { 1 }, *local = calloc(20000, 4);
  > 	global = calloc(20000, 4);
  > 	for (int step = 0; step < 4; step++) {
  > #pragma acc parallel loop copyin(table, stacked, global[:20000]) copy(local[:20000])
  > 		for (int i = 0; i < 20000; i++)
  > 			local[i] += table[i] + stacked[i] + global[i];
  > 	}
  > 	free(local);
  > }
  > END
  $ build_acc gcc optimised names.c && names ./optimised
  global local stacked table
  $ build_acc gcc plain names.c -O0 && names ./plain
  global local stacked table

Without debug information, only the symbols have names.

  $ strip --strip-debug plain && names ./plain
  global table

Fortran's arrays: of a module, allocatable, and passed as an argument.

  $ cat >names.f90 <<'END'
  > module fields
  >   real, allocatable :: wind(:)
  > contains
  >   subroutine blow(heat)
  >     real :: heat(20000)
  >     do k = 1, 4
  >       !$acc parallel loop copyin(wind) copy(heat)
  >       do i = 1, 20000
  >         heat(i) = heat(i) + wind(i)
  >       end do
  >     end do
  >   end subroutine
  > end module
  > subroutine run
  >   use fields
  >   real, allocatable :: warmth(:)
  >   allocate(wind(20000), warmth(20000), source=1.0)
  >   call blow(warmth)
  >   deallocate(wind)
  > end subroutine
  > call run
  > end
  > END
  $ build_acc gfortran fortran names.f90 -O0 && names ./fortran
  fields::wind heat
