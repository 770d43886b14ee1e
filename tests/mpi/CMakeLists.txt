# The simulator writes a job's files itself, so its tests need no MPI.
lever_test_program(simulate_job program lever_core ${PROJECT_SOURCE_DIR}/bench/mpi/simulate.c)
if(NOT LEVER_HAS_MPI)
  return()
endif()
lever_test_program(ranks program "lever::lever;MPI::MPI_C" programs/ranks.c programs/calls.c)
lever_test_program(skew plugin "" programs/skew.c)
target_compile_options(skew PRIVATE -fno-sanitize=all)
target_link_options(skew PRIVATE -fno-sanitize=all)
