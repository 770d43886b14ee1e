! Each procedure takes 40 ms.
#define SPIN call cpu_time(t0); do; do i = 1, 20000; x = x + 1; end do; call cpu_time(t); if (t > t0 + 0.04) exit; end do
module shapes
  real, volatile :: x = 0
contains
  subroutine area()
    SPIN
  end subroutine
end module

subroutine solve()
  use shapes
  SPIN
  call sweep()
contains
  subroutine sweep()
    SPIN
  end subroutine
end subroutine

program heat
  use shapes
  SPIN
  call area()
  call solve()
end program
