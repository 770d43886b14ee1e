# unit/ tests modules, cli/ the command, live/ the runtime in real programs, causal/ sampling and
# experiments, and package/ what users' compilers and build systems see.
# A cross build has only live/, read by the lever in LEVER_HOST_BIN.

enable_language(CXX)
find_program(CRAM NAMES cram3 cram REQUIRED)
set(programs ${CMAKE_CURRENT_BINARY_DIR}/programs)

function(lever_test_program name kind library)
  if(kind STREQUAL "plugin")
    add_library(${name} MODULE ${ARGN})
  else()
    add_executable(${name} ${ARGN})
  endif()
  target_link_libraries(${name} PRIVATE ${library} Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${programs} LIBRARY_OUTPUT_DIRECTORY ${programs})
  if(CMAKE_CROSSCOMPILING AND kind STREQUAL "program")
    list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
    set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/emulated/${name})
    file(WRITE ${wrapper} "#!/bin/sh\nexec ${emulator} '${programs}/${name}' \"$@\"\n")
    execute_process(COMMAND chmod +x ${wrapper})
  endif()
endfunction()

list(APPEND scenario scenario.c basic.c faults.c processes.c signals.c)
list(TRANSFORM scenario PREPEND live/programs/)
lever_test_program(scenario program lever::lever ${scenario})
lever_test_program(scenario_static program lever::static ${scenario})
lever_test_program(classes program lever::lever live/programs/classes.cpp)
lever_test_program(plugin plugin lever::lever live/programs/plugin.c)
lever_test_program(plugin_static plugin lever::static live/programs/plugin.c)
target_link_options(plugin_static PRIVATE LINKER:--exclude-libs,ALL)

if(LEVER_TOOL)
  add_subdirectory(causal)
endif()

file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.t)
set(path ${PROJECT_BINARY_DIR}/bin:${programs})
if(CMAKE_CROSSCOMPILING)
  set(path ${LEVER_HOST_BIN}:${CMAKE_CURRENT_BINARY_DIR}/emulated)
  set(emulated 1)
  list(FILTER scripts INCLUDE REGEX "^live/")
endif()
if(LEVER_SANITIZE)
  list(FILTER scripts EXCLUDE REGEX "^(package/|causal/(gains|kernel-gains|debug-info|hygiene))")
endif()
if(LEVER_SANITIZE OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  list(REMOVE_ITEM scripts live/single-step.t)
endif()

foreach(script ${scripts})
  add_test(NAME ${script} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run-cram ${CRAM} ${path} ${script})
  set(environment SOURCE=${PROJECT_SOURCE_DIR} BUILD=${PROJECT_BINARY_DIR} PROGRAMS=${programs}
    SANITIZED=${LEVER_SANITIZE} EMULATED=${emulated} ASAN_OPTIONS=handle_segv=0:handle_sigbus=0)
  set_tests_properties(${script} PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 80 ENVIRONMENT "${environment}")
  # These judge gains, which another test's load would change.
  if(script MATCHES "^causal/.*gains")
    set_tests_properties(${script} PROPERTIES RUN_SERIAL ON)
  endif()
endforeach()

add_executable(unit_simd unit/simd.c ${PROJECT_SOURCE_DIR}/src/base/simd.c)
target_include_directories(unit_simd PRIVATE ${PROJECT_SOURCE_DIR}/src)
add_test(NAME unit/simd COMMAND unit_simd)
if(LEVER_TOOL)
  add_subdirectory(unit)
endif()
if(LEVER_FUZZ)
  add_subdirectory(fuzz)
endif()
