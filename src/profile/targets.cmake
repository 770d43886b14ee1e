# The sampling agent.

# Before glibc 2.34, some functions that these agents wrap are in librt and libanl. If a plugin were the
# first to load those, the wrappers would hide its functions and could not find them.
include(CheckFunctionExists)
set(CMAKE_REQUIRED_QUIET ON)
check_function_exists(getaddrinfo_a LEVER_LIBC_IS_WHOLE)

# An agent that samples is loaded into every process of a command, shells included, so it needs libc
# alone: it has its own copies of the few shared files that it uses, built without sanitizers.
function(lever_add_sampling_agent name)
  lever_folder_sources(profile/agent sources)
  list(FILTER sources EXCLUDE REGEX "/sample[.]c$|/recorder/")
  lever_folder_sources(util/nomalloc util_sources)
  lever_add_module(${name} ${ARGN} ${sources} ${util_sources} src/runtime/modules.c
    src/runtime/shm/sampler_shm.c)
  lever_in_process(lever-${name})
  # It defines functions of libc, whose headers must not have inline versions of those.
  target_compile_options(lever-${name} PRIVATE -O2 -U_FORTIFY_SOURCE -D__NO_INLINE__ -fno-sanitize=all
    -ffunction-sections)
  target_link_options(lever-${name} PRIVATE -fno-sanitize=all LINKER:-z,now LINKER:--gc-sections
    LINKER:--wrap=read,--wrap=close)
  target_link_libraries(lever-${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  if(NOT LEVER_LIBC_IS_WHOLE)
    target_link_libraries(lever-${name} PRIVATE -Wl,--no-as-needed rt anl pthread)
  endif()
endfunction()

lever_add_sampling_agent(sample src/profile/agent/sample.c)

lever_folder_sources(profile/agent/recorder sources)
lever_add_sampling_agent(waits ${sources} src/profile/agent/gomp_find.c)

file(GLOB sources CONFIGURE_DEPENDS src/profile/allocations/agent/*.c)
lever_add_module(allocations ${sources} src/util/nomalloc/sys.c)
lever_in_process(lever-allocations)
target_compile_options(lever-allocations PRIVATE -O2 -fno-builtin -U_FORTIFY_SOURCE -fno-sanitize=all
  -ffunction-sections)
target_link_options(lever-allocations PRIVATE -fno-sanitize=all LINKER:-z,now LINKER:--gc-sections
  LINKER:-Bsymbolic-functions)
target_link_libraries(lever-allocations PRIVATE ${CMAKE_DL_LIBS})
