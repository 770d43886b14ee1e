# The folders have the names of those in src/. NAME.t is a cram test, and NAME_test.c a unit test.
# A cross build has only runtime/, read by the lever in LEVER_HOST_BIN.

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
list(TRANSFORM scenario PREPEND runtime/programs/)
lever_test_program(scenario program lever::lever ${scenario})
lever_test_program(scenario_static program lever::static ${scenario})
lever_test_program(classes program lever::lever runtime/programs/classes.cpp)
lever_test_program(plugin plugin lever::lever runtime/programs/plugin.c)
lever_test_program(plugin_static plugin lever::static runtime/programs/plugin.c)
target_link_options(plugin_static PRIVATE LINKER:--exclude-libs,ALL)

if(NOT CMAKE_CROSSCOMPILING)
  lever_test_program(interleave program lever_format runtime/programs/interleave.c)
endif()
lever_test_program(two_versions program lever::lever zones/programs/two_versions.c)
lever_test_program(like_nfs plugin "" runtime/programs/like_nfs.c)

if(LEVER_TOOL)
  foreach(part profile causal gpu gpu/regions mpi report docs)
    add_subdirectory(${part})
  endforeach()
endif()

file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.t */*/*.t)
set(path ${PROJECT_BINARY_DIR}/bin:${programs})
if(CMAKE_CROSSCOMPILING)
  set(path ${LEVER_HOST_BIN}:${CMAKE_CURRENT_BINARY_DIR}/emulated)
  list(FILTER scripts INCLUDE REGEX "^runtime/")
endif()

# A test that does not apply to a kind of build says so, in a line "Not for KIND builds: REASON".
set(kinds sanitized emulated non-x86 BPF)
set(is_sanitized ${LEVER_SANITIZE})
set(is_emulated ${CMAKE_CROSSCOMPILING})
string(COMPARE NOTEQUAL "${CMAKE_SYSTEM_PROCESSOR}" x86_64 is_non-x86)
set(is_BPF ${LEVER_HAS_BPF})

function(lever_test_applies script result)
  set(${result} ON PARENT_SCOPE)
  file(STRINGS ${script} lines REGEX "^Not for [^ ]+ builds: ")
  string(REGEX MATCHALL "Not for [^ ]+" phrases "${lines}")
  foreach(phrase ${phrases})
    string(REPLACE "Not for " "" kind "${phrase}")
    if(NOT kind IN_LIST kinds)
      message(SEND_ERROR "tests/${script}: '${kind}' is not one of: ${kinds}")
    elseif(is_${kind})
      set(${result} OFF PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

if(LEVER_SANITIZE)
  # Users' programs, which these build, could not link a liblever that needs a sanitizer.
  list(FILTER scripts EXCLUDE REGEX "^package/")
endif()

foreach(script ${scripts})
  lever_test_applies(${script} applies)
  if(NOT applies)
    continue()
  endif()
  # ./dev first fetches or builds what these need, and then asks for them with `ctest -C machines`.
  set(only)
  if(script MATCHES "^machines/")
    set(only CONFIGURATIONS machines)
  endif()
  add_test(NAME ${script} ${only} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run-test ${script} ./run-cram ${CRAM} ${path} ${script})
  set(environment SOURCE=${PROJECT_SOURCE_DIR} BUILD=${PROJECT_BINARY_DIR} PROGRAMS=${programs}
    SANITIZED=${LEVER_SANITIZE} CRAM_PROGRAM=${CRAM})
  set_tests_properties(${script} PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 80 ENVIRONMENT "${environment}")
  # These judge gains and pauses, which another test's load would change.
  if(script MATCHES "^causal/.*(gains|safety)")
    set_tests_properties(${script} PROPERTIES RUN_SERIAL ON)
  endif()
endforeach()

# This one needs no library, so that a cross build has it too.
add_executable(simd_test util/simd_test.c ${PROJECT_SOURCE_DIR}/src/util/simd.c)
target_include_directories(simd_test PRIVATE ${PROJECT_SOURCE_DIR}/src)
add_test(NAME util/simd_test COMMAND simd_test)

if(LEVER_TOOL)
  pkg_check_modules(UNIT_DEPS REQUIRED IMPORTED_TARGET cmocka jansson)
  file(GLOB units CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.c)
  list(REMOVE_ITEM units util/simd_test.c)
  foreach(source ${units})
    get_filename_component(folder ${source} DIRECTORY)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    # The linker takes only what the test uses.
    target_link_libraries(${name} PRIVATE lever_report_commands lever_causal_experiments PkgConfig::UNIT_DEPS)
    target_compile_definitions(${name} PRIVATE DATA="${PROJECT_SOURCE_DIR}/tests/data")
    add_test(NAME ${folder}/${name} COMMAND ${name})
    # cmocka's skip() would pass for a success. A unit test needs nothing of the machine.
    set_tests_properties(${folder}/${name} PROPERTIES FAIL_REGULAR_EXPRESSION " SKIPPED ")
  endforeach()
endif()
if(LEVER_FUZZ)
  add_subdirectory(fuzz)
endif()
