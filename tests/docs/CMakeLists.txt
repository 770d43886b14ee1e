# A test for each page that shows commands.
if(LEVER_SANITIZE OR NOT LEVER_INSTALL)
  return()
endif()
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
foreach(page ${pages})
  file(STRINGS ${page} blocks REGEX "^ *```sh$")
  if(blocks)
    get_filename_component(name ${page} NAME_WE)
    add_test(NAME docs/${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${page})
    set_tests_properties(docs/${name} PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 80
      ENVIRONMENT BUILD=${PROJECT_BINARY_DIR})
  endif()
endforeach()
