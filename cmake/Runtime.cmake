# liblever, shared and static, and the agents: everything that runs in a user's process.

function(lever_in_process target)
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    PRIVATE ${PROJECT_SOURCE_DIR}/src)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
  # A zone should cost the same in a user's debug build, whose warning flags are not ours to meet.
  if(NOT LEVER_TOP_LEVEL)
    target_compile_options(${target} PRIVATE -O2 -w -ULEVER_DISABLE)
  endif()
endfunction()

file(GLOB wire_sources CONFIGURE_DEPENDS src/wire/*.c)
file(GLOB runtime_sources CONFIGURE_DEPENDS src/runtime/*.c)

add_library(lever_wire OBJECT ${wire_sources})
lever_in_process(lever_wire)

add_library(lever SHARED ${runtime_sources} $<TARGET_OBJECTS:lever_wire>)
lever_in_process(lever)
target_compile_definitions(lever PRIVATE LEVER_SHARED)
target_link_libraries(lever PRIVATE Threads::Threads)
# Never unloaded, as threads run its code when they exit. Bound at once, as a signal handler's
# stack may be too small for the loader.
target_link_options(lever PRIVATE LINKER:-z,nodelete LINKER:-z,now
  "LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/runtime/liblever.map")
set_target_properties(lever PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
  LINK_DEPENDS ${PROJECT_SOURCE_DIR}/src/runtime/liblever.map)
add_library(lever::lever ALIAS lever)

add_library(lever_static STATIC ${runtime_sources} src/agents/functions/hooks.c
  $<TARGET_OBJECTS:lever_wire>)
lever_in_process(lever_static)
target_link_libraries(lever_static INTERFACE -pthread)
set_target_properties(lever_static PROPERTIES OUTPUT_NAME lever EXPORT_NAME static)
add_library(lever::static ALIAS lever_static)

if(NOT LEVER_TOP_LEVEL AND NOT LEVER_INSTALL)
  set_target_properties(lever_static PROPERTIES EXCLUDE_FROM_ALL ON)
  return()
endif()

# lib/lever/liblever-NAME.so, which records through liblever.
function(lever_add_agent name)
  add_library(lever-${name} MODULE ${ARGN})
  lever_in_process(lever-${name})
  target_link_libraries(lever-${name} PRIVATE lever Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(lever-${name} PRIVATE LINKER:-z,nodelete)
  set_target_properties(lever-${name} PROPERTIES INSTALL_RPATH "$ORIGIN/.."
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}/lever")
  if(LEVER_INSTALL)
    install(TARGETS lever-${name} DESTINATION ${CMAKE_INSTALL_LIBDIR}/lever)
  endif()
endfunction()

lever_add_agent(functions src/agents/functions/hooks.c src/agents/functions/unload.c)

# These two are loaded into every process of a command, shells included, so they need libc alone.
file(GLOB sampler_sources CONFIGURE_DEPENDS src/agents/sampler/*.c)
list(APPEND sampler_sources src/runtime/modules.c
  src/wire/board.c src/wire/format.c src/wire/out.c src/wire/proc.c src/wire/sys.c)
# They define functions of libc, whose headers must not have inline versions of those.
foreach(agent sample causal)
  file(GLOB agent_sources CONFIGURE_DEPENDS src/agents/${agent}/*.c)
  add_library(lever-${agent} MODULE ${agent_sources} ${sampler_sources})
  lever_in_process(lever-${agent})
  target_compile_options(lever-${agent} PRIVATE -O2 -U_FORTIFY_SOURCE -D__NO_INLINE__ -fno-sanitize=all
    -ffunction-sections)
  target_link_options(lever-${agent} PRIVATE -fno-sanitize=all LINKER:-z,now LINKER:--gc-sections)
  target_link_libraries(lever-${agent} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(lever-${agent} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}/lever")
endforeach()
