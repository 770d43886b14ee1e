# The benchmark's workloads serve the tests too.
find_package(OpenMP REQUIRED COMPONENTS C)
set(workloads harness.c threads.c files.c kernel.c openmp.c)
list(TRANSFORM workloads PREPEND ${PROJECT_SOURCE_DIR}/bench/causal/)
lever_test_program(workload program "lever::lever;OpenMP::OpenMP_C" ${workloads})
lever_test_program(manners program lever::lever programs/manners.c)
lever_test_program(meetings program lever::lever programs/meetings.cpp)
lever_test_program(held program lever::lever programs/held.c)
