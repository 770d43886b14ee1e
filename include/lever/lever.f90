! SPDX-License-Identifier: MIT
! Zones for Fortran. Compile this file with your program (.mod files are compiler-specific) and
! link liblever:
!
!   use lever
!   call lever_begin("solve")
!   ...
!   call lever_end()
module lever
  use, intrinsic :: iso_c_binding, only: c_char, c_int64_t, c_null_ptr, c_ptr, c_size_t
  implicit none
  private
  public :: lever_begin, lever_end

  interface
    function begin_named(site, name, size) result(token) bind(c, name="lever_zone_begin_named")
      import :: c_char, c_int64_t, c_ptr, c_size_t
      type(c_ptr), value :: site
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: size
      integer(c_int64_t) :: token
    end function begin_named

    ! Close the calling thread's innermost zone.
    subroutine lever_end() bind(c, name="lever_end")
    end subroutine lever_end
  end interface

contains

  ! Open a zone. Trailing blanks are no part of its name.
  recursive subroutine lever_begin(name)
    character(len=*), intent(in) :: name
    integer(c_int64_t) :: token

    token = begin_named(c_null_ptr, name, int(len_trim(name), c_size_t))
  end subroutine lever_begin
end module lever
