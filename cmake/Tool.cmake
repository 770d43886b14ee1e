# The lever command and its man page.

find_package(PkgConfig REQUIRED)
pkg_check_modules(LEVER_DEPS REQUIRED IMPORTED_TARGET libdw libelf libpcre2-8 zlib libzstd sqlite3
  jansson yaml-0.1)

file(GLOB core_sources CONFIGURE_DEPENDS
  src/base/*.c src/model/*.c src/symbols/*.c src/import/*.c src/analyze/*.c src/export/*.c
  src/control/*.c src/*/build/*.c src/*/clock/*.c src/*/gpu/*.c src/*/mpi/*.c src/*/report/*.c)
file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c src/cli/*/*.c)
file(GLOB agent_sources src/agents/*/*.c)
list(REMOVE_ITEM core_sources ${cli_sources} ${agent_sources})
file(RELATIVE_PATH agent_dir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/lever)

add_library(lever_core STATIC ${core_sources} $<TARGET_OBJECTS:lever_wire>)
target_include_directories(lever_core PUBLIC src)
target_compile_definitions(lever_core
  PUBLIC LEVER_VERSION="${PROJECT_VERSION}"
  PRIVATE LEVER_AGENT_DIR="${agent_dir}")
# libstdc++ is for __cxa_demangle.
target_link_libraries(lever_core PUBLIC PkgConfig::LEVER_DEPS Threads::Threads stdc++ m)

add_executable(lever_tool ${cli_sources})
target_link_libraries(lever_tool PRIVATE lever_core)
set_target_properties(lever_tool PROPERTIES OUTPUT_NAME lever
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR}")

# With sanitizers, optimising takes longer than it saves in the tests, but for the code that every
# event or symbol passes through.
if(LEVER_SANITIZE)
  target_compile_options(lever_core PUBLIC -O0)
  file(GLOB hot_sources src/base/*.c src/import/chrome*.c src/symbols/*.c src/control/atlas.c)
  set_source_files_properties(${hot_sources} PROPERTIES COMPILE_OPTIONS -O1)
endif()

# Preloaded into a build command, whose programs know nothing of lever's sanitizers.
add_library(lever-compilers MODULE src/control/build/preload/hook.c)
target_include_directories(lever-compilers PRIVATE src)
target_compile_options(lever-compilers PRIVATE -fno-sanitize=all)
target_link_options(lever-compilers PRIVATE -fno-sanitize=all)
set_target_properties(lever-compilers PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}/lever")
add_dependencies(lever_tool lever-compilers)
if(LEVER_INSTALL)
  install(TARGETS lever-compilers DESTINATION ${CMAKE_INSTALL_LIBDIR}/lever)
endif()

if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT lever.1 COMMAND lever_tool __man > lever.1 DEPENDS lever_tool)
  add_custom_target(lever_man ALL DEPENDS lever.1)
endif()
