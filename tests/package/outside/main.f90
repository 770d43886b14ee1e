program main
  use lever
  call lever_begin("fortran")
  call lever_end()
end program
