! SPDX-License-Identifier: MIT
! Zones for Fortran. Compile this file with your program (.mod files are compiler-specific) and
! link liblever:
!
!   use lever
!   call lever_begin("solve")
!   ...
!   call lever_end()
module lever
  use, intrinsic :: iso_c_binding, only: c_char, c_size_t
  implicit none
  private
  public :: lever_begin, lever_end, lever_progress

  interface
    subroutine begin_sized(name, size) bind(c, name="lever_begin_sized")
      import :: c_char, c_size_t
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: size
    end subroutine begin_sized

    subroutine progress_sized(name, size) bind(c, name="lever_progress_sized")
      import :: c_char, c_size_t
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: size
    end subroutine progress_sized

    ! Close the calling thread's innermost zone.
    subroutine lever_end() bind(c, name="lever_end")
    end subroutine lever_end
  end interface

contains

  ! Open a zone. Trailing blanks are no part of its name.
  recursive subroutine lever_begin(name)
    character(len=*), intent(in) :: name

    call begin_sized(name, int(len_trim(name), c_size_t))
  end subroutine lever_begin

  ! For `lever causal`: a unit of useful work is done.
  recursive subroutine lever_progress(name)
    character(len=*), intent(in) :: name

    call progress_sized(name, int(len_trim(name), c_size_t))
  end subroutine lever_progress
end module lever
