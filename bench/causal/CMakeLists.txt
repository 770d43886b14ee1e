find_package(OpenMP REQUIRED COMPONENTS C)
set(sources harness.c threads.c files.c kernel.c openmp.c)

add_executable(causal_workload ${sources})
target_link_libraries(causal_workload PRIVATE lever::lever OpenMP::OpenMP_C Threads::Threads)

add_executable(causal_workload_static harness.c threads.c files.c kernel.c)
target_link_libraries(causal_workload_static PRIVATE lever::static -static)

# Debian's Coz reads nothing newer than DWARF 3.
find_path(COZ_INCLUDE coz.h)
if(COZ_INCLUDE)
  add_executable(causal_workload_coz ${sources})
  target_compile_definitions(causal_workload_coz PRIVATE WITH_COZ)
  target_compile_options(causal_workload_coz PRIVATE -gdwarf-3 -Wno-unused-function)
  target_link_libraries(causal_workload_coz PRIVATE OpenMP::OpenMP_C Threads::Threads ${CMAKE_DL_LIBS})
endif()

add_executable(causal_costs costs.c)
target_link_libraries(causal_costs PRIVATE lever::lever Threads::Threads)

# For real programs, which have no knob of their own.
add_library(causal_knob MODULE real/knob.c)
set_target_properties(causal_knob PROPERTIES C_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(causal_knob PRIVATE lever::lever ${CMAKE_DL_LIBS})
add_executable(causal_truth real/truth.c)
add_executable(causal_databases real/databases.c)
target_link_libraries(causal_databases PRIVATE sqlite3 leveldb Threads::Threads)

# For the replay: batch programs, and the same two targets for real ones.
add_executable(replay_workload replay/threads.c replay/processes.c replay/futures.cpp replay/work.c)
target_compile_features(replay_workload PRIVATE cxx_std_20)
target_link_libraries(replay_workload PRIVATE sqlite3 OpenMP::OpenMP_C Threads::Threads)
if(LEVER_HAS_MPI)
  add_executable(replay_ranks replay/ranks.c replay/work.c)
  target_link_libraries(replay_ranks PRIVATE MPI::MPI_C)
endif()
add_library(replay_knob MODULE replay/knob.c replay/work.c)
set_target_properties(replay_knob PROPERTIES C_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(replay_knob PRIVATE ${CMAKE_DL_LIBS})
file(GLOB made_up CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/causal/replay/*.c)
add_executable(replay_made_up ${made_up})
target_link_libraries(replay_made_up PRIVATE lever_trace m)
