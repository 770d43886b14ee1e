# Within another project: its programs need liblever.so wherever they are installed. So that goes
# with them, and they look for it from where they are.

include(GNUInstallDirs)
# In a file, as CMake's generators do not agree on how to quote a "$" in an option.
set(search ${PROJECT_BINARY_DIR}/search-path)
file(GENERATE OUTPUT ${search} CONTENT
  "-rpath '$ORIGIN/../${CMAKE_INSTALL_LIBDIR}:$ORIGIN/${CMAKE_INSTALL_LIBDIR}:${CMAKE_INSTALL_FULL_LIBDIR}'\n")
target_link_options(lever INTERFACE "$<BUILD_INTERFACE:LINKER:@${search}>")

if(LEVER_INSTALL)
  return()
endif()
if(CMAKE_VERSION VERSION_LESS 3.19)
  install(TARGETS lever LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} NAMELINK_SKIP)
else()
  # By the outermost project, since the rules of a folder that is EXCLUDE_FROM_ALL are never run.
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [[${CMAKE_SOURCE_DIR}]]
    CALL install TARGETS lever LIBRARY DESTINATION [[${CMAKE_INSTALL_LIBDIR}]] NAMELINK_SKIP)")
  set_target_properties(lever PROPERTIES EXCLUDE_FROM_ALL OFF)
endif()
