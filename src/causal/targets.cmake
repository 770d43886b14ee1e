# The two engines of causal profiling.

lever_folder_sources(causal/agent sources)
lever_add_sampling_agent(causal ${sources})
if(NOT LEVER_TOOL)
  return()
endif()

# The kernel engine needs libbpf, and clang to compile it. Its object is built into the tool.
option(LEVER_BPF "Build the kernel engine, if libbpf and clang are there" ON)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LEVER_LIBBPF QUIET IMPORTED_TARGET libbpf>=1.0)
find_program(LEVER_BPF_CLANG NAMES clang clang-19 clang-18 clang-17 clang-16 clang-15 clang-14)
get_target_property(sources lever_causal_experiments SOURCES)
if(NOT LEVER_BPF OR NOT LEVER_LIBBPF_FOUND OR NOT LEVER_BPF_CLANG)
  list(FILTER sources EXCLUDE REGEX "/bpf_[^/]*$")
  set_property(TARGET lever_causal_experiments PROPERTY SOURCES ${sources} src/causal/experiments/bpf_absent.c)
  return()
endif()

set(LEVER_HAS_BPF ON)
set(object ${PROJECT_BINARY_DIR}/engine.bpf.o)
string(REGEX REPLACE "x86_64" x86 architecture ${CMAKE_SYSTEM_PROCESSOR})
string(REGEX REPLACE "aarch64" arm64 architecture ${architecture})
file(GLOB bpf_headers CONFIGURE_DEPENDS src/causal/bpf/*.h src/causal/rules/*.h src/runtime/shm/*.h)
list(TRANSFORM LEVER_LIBBPF_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE bpf_includes)
add_custom_command(OUTPUT ${object}
  COMMAND ${LEVER_BPF_CLANG} -target bpf -mcpu=v3 -O2 -g -ffreestanding -std=gnu11 -Wall
    $<$<BOOL:${LEVER_WERROR}>:-Werror> -D__TARGET_ARCH_${architecture} -I${PROJECT_SOURCE_DIR}/src
    ${bpf_includes} -idirafter /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}
    -c ${PROJECT_SOURCE_DIR}/src/causal/bpf/engine.bpf.c -o ${object}
  DEPENDS src/causal/bpf/engine.bpf.c ${bpf_headers} COMMAND_EXPAND_LISTS)

list(FILTER sources EXCLUDE REGEX "/bpf_absent[.]c$")
set_property(TARGET lever_causal_experiments PROPERTY SOURCES ${sources})
set_source_files_properties(src/causal/experiments/bpf_load.c PROPERTIES
  OBJECT_DEPENDS ${object} COMPILE_DEFINITIONS "LEVER_BPF_OBJECT=\"${object}\"")
target_link_libraries(lever_causal_experiments PUBLIC PkgConfig::LEVER_LIBBPF)
