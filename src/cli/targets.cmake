# The lever command, the libraries that its core needs, and its man page.

find_package(PkgConfig REQUIRED)
pkg_check_modules(LEVER_DEPS REQUIRED IMPORTED_TARGET libdw libelf libpcre2-8 zlib libzstd sqlite3
  jansson yaml-0.1)
# Only its header is used, by the tool and by the agents that are built with it.
pkg_check_modules(LEVER_XXHASH REQUIRED libxxhash>=0.8)
include_directories(SYSTEM ${LEVER_XXHASH_INCLUDE_DIRS})

# For its demanglers. It has no .pc file.
find_path(LEVER_IBERTY_INCLUDE demangle.h PATH_SUFFIXES libiberty)
find_library(LEVER_IBERTY iberty)
if(NOT LEVER_IBERTY OR NOT LEVER_IBERTY_INCLUDE)
  message(FATAL_ERROR "libiberty is missing; install libiberty-dev, or binutils-devel")
endif()
target_include_directories(lever_symbols SYSTEM PRIVATE ${LEVER_IBERTY_INCLUDE})
target_link_libraries(lever_symbols PUBLIC ${LEVER_IBERTY})

# Every folder of the tool uses util.
target_link_libraries(lever_util PUBLIC PkgConfig::LEVER_DEPS Threads::Threads ${CMAKE_DL_LIBS} m)
file(RELATIVE_PATH agent_dir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/lever)
target_compile_definitions(lever_util
  PUBLIC LEVER_VERSION="${PROJECT_VERSION}"
  PRIVATE LEVER_AGENT_DIR="${agent_dir}")

add_executable(lever_tool $<TARGET_OBJECTS:lever_cli>)
target_link_libraries(lever_tool PRIVATE lever_cli)
set_target_properties(lever_tool PROPERTIES OUTPUT_NAME lever LINKER_LANGUAGE C
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR}")

# With sanitizers, optimising takes longer than it saves in the tests, but for the code that every
# event or symbol passes through.
if(LEVER_SANITIZE)
  target_compile_options(lever_util PUBLIC -O0)
  file(GLOB hot_sources src/util/*.c src/import/chrome*.c src/import/store*.c src/symbols/*.c src/profile/code_index.c)
  set_source_files_properties(${hot_sources} PROPERTIES COMPILE_OPTIONS -O1)
endif()

if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT lever.1 COMMAND lever_tool __man > lever.1 DEPENDS lever_tool)
  add_custom_target(lever_man ALL DEPENDS lever.1)
endif()
