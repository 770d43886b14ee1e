! The scenarios of openacc.c, in Fortran.
program scenarios
  use openacc
  implicit none
  integer, parameter :: n = 16384
  real, save :: a(n), b(n), c(n), rows(n, 3)
  character(16) :: which
  integer :: i, k

  a = [(real(i), i = 1, n)]
  b = a + 1
  c = a + 2
  rows = 1
  call get_command_argument(1, which)
  select case (which)
  case ('add')
    !$acc data copyin(a, b) copyout(c) ! add: data
    !$acc parallel loop ! add: first
    do i = 1, n
      c(i) = a(i) + b(i)
    end do
    !$acc update self(c(1:n/2)) ! add: self
    a = a + c(2)
    !$acc update device(a) ! add: device
    !$acc kernels ! add: second
    c = a * b
    !$acc end kernels
    !$acc end data
  case ('nested')
    !$acc enter data copyin(a) ! nested: enter
    !$acc data copy(a, c) ! nested: outer
    !$acc data copy(a, c) ! nested: inner
    !$acc serial copy(a, c) ! nested: serial
    c = c + a
    !$acc end serial
    !$acc end data
    !$acc end data
    !$acc exit data delete(a) ! nested: exit
  case ('queues')
    !$acc enter data copyin(a) async(1) ! queues: x
    !$acc enter data copyin(b) async(2) ! queues: y
    !$acc parallel loop present(a, b) copyout(c) async(3) wait(1, 2) ! queues: loop
    do i = 1, n
      c(i) = a(i) + b(i)
    end do
    !$acc wait(3) ! queues: wait
    !$acc exit data delete(a, b) ! queues: exit
  case ('threads')
    !$omp parallel do num_threads(3)
    do k = 1, 3
      call add_one(rows(:, k))
    end do
  case ('routines')
    call acc_copyin(a) ! routines: copyin
    call acc_create(c, 4 * n) ! routines: create
    call acc_update_device_async(c, 2) ! routines: update
    call acc_wait(2) ! routines: wait
    if (acc_is_present(c)) call acc_delete(c) ! routines: delete
    call acc_copyout(a) ! routines: copyout
  end select
  print '(f0.0)', sum(dble(a + b + c)) + sum(dble(rows))

contains

  subroutine add_one(row)
    real, intent(inout) :: row(n)
    integer :: j
    !$acc parallel loop copy(row) ! threads: loop
    do j = 1, n
      row(j) = row(j) + 1
    end do
  end subroutine
end program
