# The script and the style of `lever report`'s page, as C.

file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS src/report/web/*.js src/report/web/*.css)
add_custom_command(OUTPUT report_assets.c
  COMMAND ${CMAKE_COMMAND} -DWEB=${PROJECT_SOURCE_DIR}/src/report/web -DOUTPUT=report_assets.c
    -P ${PROJECT_SOURCE_DIR}/src/report/Bundle.cmake
  DEPENDS ${web_sources} ${PROJECT_SOURCE_DIR}/src/report/Bundle.cmake)
target_sources(lever_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/report_assets.c)
