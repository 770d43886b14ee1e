# What needs MPI: the agent, and the module through which several levers share an analysis. The lever
# command itself does not link it, and reads jobs without it.

option(LEVER_MPI "Record and analyse under MPI, if there is one" ON)
if(LEVER_MPI AND NOT CMAKE_CROSSCOMPILING)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI 3.0 QUIET COMPONENTS C)
endif()
if(NOT LEVER_MPI OR NOT MPI_C_FOUND)
  set(LEVER_HAS_MPI OFF)
  return()
endif()

# An agent knows the program's MPI for its own by the name that the loader has for it. The probe
# prints that name, and whether the MPI has the calls of version 4 and the large counts.
set(probe ${PROJECT_BINARY_DIR}/CMakeFiles/lever-mpi-name.c)
file(WRITE ${probe} [[
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>
int main(void)
{
	int started;
	Dl_info library;
	PMPI_Initialized(&started);
	void *function = dlsym(RTLD_NEXT, "PMPI_Init");
	if (!function || !dladdr(function, &library))
		return 1;
	return printf("%s;%d;%d", basename(library.dli_fname), !!dlsym(RTLD_NEXT, "PMPI_Isendrecv"),
		      !!dlsym(RTLD_NEXT, "PMPI_Send_c")) < 0;
}
]])

# Adds liblever-NAME.so and liblever-NAME-calls.so for an MPI's target, if its library loads here.
function(lever_add_mpi_agent name mpi)
  try_run(lever_${name}_ran lever_${name}_built ${PROJECT_BINARY_DIR}/CMakeFiles/lever-${name}-name ${probe}
    LINK_LIBRARIES ${mpi} ${CMAKE_DL_LIBS} RUN_OUTPUT_VARIABLE facts)
  if(NOT lever_${name}_built OR NOT lever_${name}_ran EQUAL 0)
    return()
  endif()
  list(GET facts 0 library)
  list(GET facts 1 has_4)
  list(GET facts 2 has_large)
  set(features LEVER_MPI_4=${has_4} LEVER_MPI_LARGE=${has_large})

  lever_add_agent(${name} src/mpi/agent/entry.c)
  target_compile_definitions(lever-${name} PRIVATE ${features}
    LEVER_MPI_LIBRARY="${library}" LEVER_MPI_AGENT="${name}")
  # Its hundreds of entries only pass words on, to functions of other types.
  target_compile_options(lever-${name} PRIVATE -g0 -O1)
  if(LEVER_SANITIZE)
    target_compile_options(lever-${name} PRIVATE -O0 -fno-sanitize=all)
  endif()

  file(GLOB sources CONFIGURE_DEPENDS src/mpi/agent/calls/*.c)
  file(GLOB counted_sources CONFIGURE_DEPENDS src/mpi/agent/calls/counted/*.c)
  lever_add_agent(${name}-calls ${sources} ${counted_sources})
  target_compile_definitions(lever-${name}-calls PRIVATE ${features})
  target_link_libraries(lever-${name}-calls PRIVATE ${mpi})
  # A site's MPI is seldom where the loader looks.
  set_target_properties(lever-${name}-calls PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(lever_tool lever-${name} lever-${name}-calls)
  if(has_large)
    add_library(lever-${name}-large OBJECT ${counted_sources})
    lever_in_process(lever-${name}-large)
    target_compile_definitions(lever-${name}-large PRIVATE ${features} LARGE_FORMS)
    target_link_libraries(lever-${name}-large PRIVATE ${mpi})
    target_sources(lever-${name}-calls PRIVATE $<TARGET_OBJECTS:lever-${name}-large>)
  endif()
endfunction()

lever_add_mpi_agent(mpi MPI::MPI_C)
if(NOT TARGET lever-mpi)
  message(WARNING "lever is built without MPI: it needs a shared MPI library that loads here")
  set(LEVER_HAS_MPI OFF)
  return()
endif()
set(LEVER_HAS_MPI ON)

# A distribution may have both Open MPI and MPICH. The other one gets an agent too.
find_file(LEVER_OPEN_MPI_HEADER mpi_portable_platform.h PATHS ${MPI_C_INCLUDE_DIRS} NO_DEFAULT_PATH)
if(LEVER_OPEN_MPI_HEADER)
  pkg_check_modules(LEVER_OTHER_MPI QUIET IMPORTED_TARGET mpich)
  set(other_agent mpi-mpich)
else()
  pkg_check_modules(LEVER_OTHER_MPI QUIET IMPORTED_TARGET ompi-c)
  set(other_agent mpi-openmpi)
endif()
if(LEVER_OTHER_MPI_FOUND)
  lever_add_mpi_agent(${other_agent} PkgConfig::LEVER_OTHER_MPI)
endif()

lever_add_module(cluster src/cluster/link/link.c)
target_compile_definitions(lever-cluster PRIVATE LEVER_VERSION="${PROJECT_VERSION}")
target_link_libraries(lever-cluster PRIVATE MPI::MPI_C)
set_target_properties(lever-cluster PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
add_dependencies(lever_tool lever-cluster)
