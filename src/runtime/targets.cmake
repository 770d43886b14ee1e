# liblever, shared and static.

lever_folder_sources(runtime runtime_sources)
foreach(target lever_util_nomalloc lever_trace_nomalloc lever_export_nomalloc lever_format lever_runtime_shm)
  list(APPEND runtime_sources $<TARGET_OBJECTS:${target}>)
endforeach()

add_library(lever SHARED ${runtime_sources})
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

add_library(lever_static STATIC ${runtime_sources} src/runtime/hooks/hooks.c)
lever_in_process(lever_static)
target_link_libraries(lever_static INTERFACE -pthread)
set_target_properties(lever_static PROPERTIES OUTPUT_NAME lever EXPORT_NAME static)
add_library(lever::static ALIAS lever_static)
if(NOT LEVER_TOP_LEVEL AND NOT LEVER_INSTALL)
  set_target_properties(lever_static PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

# Tracy's headers, for a program that is marked up for it.
add_library(lever_tracy INTERFACE)
target_include_directories(lever_tracy INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/lever/compat>
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/lever/compat/tracy>)
target_compile_definitions(lever_tracy INTERFACE TRACY_ENABLE)
target_link_libraries(lever_tracy INTERFACE lever)
set_target_properties(lever_tracy PROPERTIES EXPORT_NAME tracy)
add_library(lever::tracy ALIAS lever_tracy)
