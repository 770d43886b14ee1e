# The script and the style of `lever report`'s page, as C.

file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS web/*.js web/*.css)
add_custom_command(OUTPUT report_assets.c
  COMMAND ${CMAKE_COMMAND} -DWEB=${PROJECT_SOURCE_DIR}/web -DOUTPUT=report_assets.c
    -P ${PROJECT_SOURCE_DIR}/cmake/Bundle.cmake
  DEPENDS ${web_sources} ${PROJECT_SOURCE_DIR}/cmake/Bundle.cmake)
target_sources(lever_core PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/report_assets.c)

if(LEVER_BENCH)
  add_executable(bench_report_trace bench/report_trace.c)
  target_link_libraries(bench_report_trace PRIVATE lever::lever Threads::Threads)
  set_target_properties(bench_report_trace PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
endif()
