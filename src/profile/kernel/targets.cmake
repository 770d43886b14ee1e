# The kernel engines need libbpf, and clang to compile them. Their objects are built into the tool.

option(LEVER_BPF "Build the kernel engines, if libbpf and clang are there" ON)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LEVER_LIBBPF QUIET IMPORTED_TARGET libbpf>=1.0)
find_program(LEVER_BPF_CLANG NAMES clang clang-19 clang-18 clang-17 clang-16 clang-15 clang-14)

# Compile `source` as BPF, for the file `embedder`, which uses EMBED_BPF_OBJECT. Further arguments
# are patterns for other headers that it includes.
function(lever_add_bpf_object source embedder)
  get_filename_component(name ${source} NAME_WLE)
  set(object ${PROJECT_BINARY_DIR}/${name}.o)
  string(REGEX REPLACE "x86_64" x86 architecture ${CMAKE_SYSTEM_PROCESSOR})
  string(REGEX REPLACE "aarch64" arm64 architecture ${architecture})
  list(TRANSFORM LEVER_LIBBPF_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  get_filename_component(folder ${source} DIRECTORY)
  file(GLOB headers CONFIGURE_DEPENDS ${folder}/*.h src/profile/bpf/*.h src/runtime/shm/*.h ${ARGN})
  add_custom_command(OUTPUT ${object} ${object}.h
    COMMAND ${LEVER_BPF_CLANG} -target bpf -mcpu=v3 -O2 -g -ffreestanding -std=gnu11 -Wall
      $<$<BOOL:${LEVER_WERROR}>:-Werror> -D__TARGET_ARCH_${architecture} -I${PROJECT_SOURCE_DIR}/src
      ${includes} -idirafter /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}
      -c ${PROJECT_SOURCE_DIR}/${source} -o ${object}
    # A compiler cache does not look at the file that the assembler includes, but it does at a header.
    COMMAND sh -c "echo \"// `cksum <\"$0\"`\" >\"$0.h\"" ${object}
    DEPENDS ${source} ${headers} COMMAND_EXPAND_LISTS VERBATIM)
  set_source_files_properties(${embedder} PROPERTIES
    OBJECT_DEPENDS ${object} COMPILE_OPTIONS "-include;${object}.h"
    COMPILE_DEFINITIONS "LEVER_BPF_OBJECT=\"${object}\"")
endfunction()

get_target_property(sources lever_profile SOURCES)
if(LEVER_BPF AND LEVER_LIBBPF_FOUND AND LEVER_BPF_CLANG)
  set(LEVER_HAS_BPF ON)
  list(FILTER sources EXCLUDE REGEX "/profile/kernel/absent[.]c$")
  lever_add_bpf_object(src/profile/bpf/recorder.bpf.c src/profile/kernel/recorder.c src/profile/bpf/recorder/*.h)
  target_link_libraries(lever_profile PUBLIC PkgConfig::LEVER_LIBBPF)
else()
  list(FILTER sources EXCLUDE REGEX "/profile/kernel/[^/]*$")
  list(APPEND sources src/profile/kernel/absent.c)
endif()
set_property(TARGET lever_profile PROPERTY SOURCES ${sources})
