# The readers of pprof's and Perfetto's files, from the .proto files here.

pkg_check_modules(LEVER_PROTOBUF REQUIRED IMPORTED_TARGET libprotobuf-c)
find_program(LEVER_PROTOC NAMES protoc-c protoc)
if(NOT LEVER_PROTOC)
  message(FATAL_ERROR "protoc-c is missing; install protobuf-c-compiler")
endif()

set(generated ${PROJECT_BINARY_DIR}/src/protobuf)
file(MAKE_DIRECTORY ${generated})
foreach(proto profiles/pprof perfetto/perfetto)
  get_filename_component(name ${proto} NAME)
  get_filename_component(folder ${CMAKE_CURRENT_LIST_DIR}/${proto} DIRECTORY)
  add_custom_command(OUTPUT ${generated}/${name}.pb-c.c ${generated}/${name}.pb-c.h
    COMMAND ${LEVER_PROTOC} --c_out=${generated} --proto_path=${folder} ${folder}/${name}.proto
    DEPENDS ${folder}/${name}.proto VERBATIM)
  target_sources(lever_import PRIVATE ${generated}/${name}.pb-c.c ${generated}/${name}.pb-c.h)
  set_source_files_properties(${generated}/${name}.pb-c.c PROPERTIES COMPILE_OPTIONS -w)
endforeach()
target_include_directories(lever_import SYSTEM PRIVATE ${generated})
target_link_libraries(lever_import PRIVATE PkgConfig::LEVER_PROTOBUF)
