# lever::fortran: liblever, and the module `lever`. A .mod file is for one compiler only, so it is
# built in the project that uses it. That project must have enabled Fortran by now.
function(lever_add_fortran source)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(TARGET lever_fortran OR NOT "Fortran" IN_LIST languages)
    return()
  endif()
  set(modules ${CMAKE_CURRENT_BINARY_DIR}/lever_modules)
  add_library(lever_fortran STATIC EXCLUDE_FROM_ALL ${source})
  set_target_properties(lever_fortran PROPERTIES
    Fortran_MODULE_DIRECTORY ${modules} POSITION_INDEPENDENT_CODE ON)
  target_include_directories(lever_fortran INTERFACE ${modules})
  target_link_libraries(lever_fortran PUBLIC lever::lever)
  add_library(lever::fortran ALIAS lever_fortran)
endfunction()
