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

# The agent knows the program's MPI for lever's own by the name that the loader has for it.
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
	return fputs(basename(library.dli_fname), stdout) < 0;
}
]])
if(NOT LEVER_MPI_LIBRARY)
  try_run(lever_mpi_ran lever_mpi_built ${PROJECT_BINARY_DIR}/CMakeFiles/lever-mpi-name ${probe}
    LINK_LIBRARIES MPI::MPI_C ${CMAKE_DL_LIBS} RUN_OUTPUT_VARIABLE LEVER_MPI_LIBRARY)
  if(NOT lever_mpi_built OR NOT lever_mpi_ran EQUAL 0)
    message(WARNING "lever is built without MPI: it needs a shared MPI library that loads here")
    set(LEVER_HAS_MPI OFF)
    return()
  endif()
endif()
set(LEVER_HAS_MPI ON)

lever_add_agent(mpi src/mpi/agent/entry.c)
target_compile_definitions(lever-mpi PRIVATE LEVER_MPI_LIBRARY="${LEVER_MPI_LIBRARY}")
if(LEVER_SANITIZE)
  # Its hundreds of entries only pass words on, to functions of other types.
  target_compile_options(lever-mpi PRIVATE -O0 -fno-sanitize=all)
endif()

file(GLOB call_sources CONFIGURE_DEPENDS src/mpi/agent/calls/*.c)
lever_add_agent(mpi-calls ${call_sources})
target_link_libraries(lever-mpi-calls PRIVATE MPI::MPI_C)

lever_add_module(cluster src/cluster/link/link.c)
target_compile_definitions(lever-cluster PRIVATE LEVER_VERSION="${PROJECT_VERSION}")
target_link_libraries(lever-cluster PRIVATE MPI::MPI_C)
# A site's MPI is seldom where the loader looks.
set_target_properties(lever-cluster lever-mpi-calls PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
add_dependencies(lever_tool lever-mpi lever-mpi-calls lever-cluster)
