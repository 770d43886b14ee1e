# The tool's side of causal profiling.

file(GLOB causal_sources CONFIGURE_DEPENDS src/control/causal/*.c)
target_sources(lever_core PRIVATE ${causal_sources})

# The kernel engine needs libbpf, and clang to compile it. Its object is built into the tool.
option(LEVER_BPF "Build the kernel engine, if libbpf and clang are there" ON)
pkg_check_modules(LEVER_LIBBPF QUIET IMPORTED_TARGET libbpf>=1.0)
find_program(LEVER_BPF_CLANG NAMES clang clang-19 clang-18 clang-17 clang-16 clang-15 clang-14)
if(NOT LEVER_BPF OR NOT LEVER_LIBBPF_FOUND OR NOT LEVER_BPF_CLANG)
  target_sources(lever_core PRIVATE src/control/kernel/absent.c)
  return()
endif()

set(object ${PROJECT_BINARY_DIR}/engine.bpf.o)
string(REGEX REPLACE "x86_64" x86 architecture ${CMAKE_SYSTEM_PROCESSOR})
string(REGEX REPLACE "aarch64" arm64 architecture ${architecture})
file(GLOB bpf_headers CONFIGURE_DEPENDS src/agents/kernel/*.h src/wire/*.h)
list(TRANSFORM LEVER_LIBBPF_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE bpf_includes)
add_custom_command(OUTPUT ${object}
  COMMAND ${LEVER_BPF_CLANG} -target bpf -mcpu=v3 -O2 -g -ffreestanding -std=gnu11 -Wall
    $<$<BOOL:${LEVER_WERROR}>:-Werror> -D__TARGET_ARCH_${architecture} -I${PROJECT_SOURCE_DIR}/src
    ${bpf_includes} -idirafter /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}
    -c ${PROJECT_SOURCE_DIR}/src/agents/kernel/engine.bpf.c -o ${object}
  DEPENDS src/agents/kernel/engine.bpf.c ${bpf_headers} COMMAND_EXPAND_LISTS)

file(GLOB kernel_sources CONFIGURE_DEPENDS src/control/kernel/*.c)
list(FILTER kernel_sources EXCLUDE REGEX "absent.c$")
target_sources(lever_core PRIVATE ${kernel_sources})
set_source_files_properties(src/control/kernel/load.c PROPERTIES
  OBJECT_DEPENDS ${object} COMPILE_DEFINITIONS "LEVER_BPF_OBJECT=\"${object}\"")
target_link_libraries(lever_core PUBLIC PkgConfig::LEVER_LIBBPF)
