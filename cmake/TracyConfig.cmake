# With -DTracy_DIR=THIS FOLDER, a project's find_package(Tracy) gets lever in its place.
include(${CMAKE_CURRENT_LIST_DIR}/../lever-targets.cmake)
if(NOT TARGET Tracy::TracyClient)
  add_library(Tracy::TracyClient INTERFACE IMPORTED)
  set_target_properties(Tracy::TracyClient PROPERTIES INTERFACE_LINK_LIBRARIES lever::tracy)
endif()
