# The benchmark's workloads serve the tests too.
find_package(OpenMP REQUIRED COMPONENTS C)
set(workloads harness.c threads.c files.c kernel.c openmp.c)
list(TRANSFORM workloads PREPEND ${PROJECT_SOURCE_DIR}/bench/causal/)
lever_test_program(workload program "lever::lever;OpenMP::OpenMP_C" ${workloads})
lever_test_program(manners program lever::lever programs/manners.c)
lever_test_program(meetings program lever::lever programs/meetings.cpp)
lever_test_program(spinner program Threads::Threads programs/spinner.c)
lever_test_program(held program lever::lever programs/held.c)
lever_test_program(server program lever::lever programs/server.c)
lever_test_program(sharing program lever::lever programs/sharing.c)

# Both engines and the tool on a simulated machine. ThreadSanitizer cannot follow its coroutines,
# and under AddressSanitizer it takes minutes.
if(NOT LEVER_SANITIZE)
  pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
  file(GLOB simulator CONFIGURE_DEPENDS simulator/*.c)
  set(agent account.c busy_locks.c hints.c points.c target_waits.c)
  list(TRANSFORM agent PREPEND ${PROJECT_SOURCE_DIR}/src/causal/agent/)
  add_executable(gains_test ${simulator} ${agent})
  target_link_libraries(gains_test PRIVATE lever_causal_experiments PkgConfig::CMOCKA)
  # The engines hash addresses, so those have to be the same in every run.
  target_link_options(gains_test PRIVATE -no-pie
    LINKER:--wrap=lvr_monotonic_ns,--wrap=sampler_start,--wrap=sampler_stop)
  add_test(NAME causal/simulator/gains_test COMMAND gains_test)
endif()

file(GLOB made_up CONFIGURE_DEPENDS replay/*.c)
lever_test_program(made_up program "lever_trace;m" ${made_up})
