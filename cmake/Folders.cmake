# Each folder of src/ is a target, lever_FOLDER, with "_" for "/". src/folders.cmake declares them.
# A subfolder that is not declared is part of the folder around it.

# lever_folder(FOLDER KIND [USED FOLDER]...)
#
#   NOMALLOC  Built into both liblever and the tool.
#   AGENT     Runs in the user's process, or in the kernel. The target only states what it may use:
#             its libraries each have their own flags, and are built by other files.
#   TOOL      Built into the lever command.
function(lever_folder folder kind)
  foreach(used ${ARGN})
    get_property(used_kind GLOBAL PROPERTY lever_kind_${used})
    if(NOT used_kind)
      message(FATAL_ERROR "src/${folder} may only use folders declared before it, and not ${used}")
    elseif(used_kind STREQUAL "TOOL" AND NOT kind STREQUAL "TOOL")
      message(FATAL_ERROR "src/${folder} runs in the user's process, so it may not use ${used}")
    endif()
  endforeach()
  set_property(GLOBAL APPEND PROPERTY lever_folders ${folder})
  set_property(GLOBAL PROPERTY lever_kind_${folder} ${kind})
  set_property(GLOBAL PROPERTY lever_uses_${folder} ${ARGN})
endfunction()

# The C files of a declared folder, without those of the declared folders within it.
function(lever_folder_sources folder ret)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${folder}/*.c)
  get_property(inner GLOBAL PROPERTY lever_folders)
  list(FILTER inner INCLUDE REGEX "^${folder}/")
  foreach(other ${inner})
    file(GLOB_RECURSE theirs ${PROJECT_SOURCE_DIR}/src/${other}/*.c)
    list(REMOVE_ITEM sources ${theirs} "")
  endforeach()
  set(${ret} ${sources} PARENT_SCOPE)
endfunction()

# Make the targets of the folders that have been declared.
function(lever_add_folder_targets)
  get_property(folders GLOBAL PROPERTY lever_folders)
  foreach(folder ${folders})
    get_property(kind GLOBAL PROPERTY lever_kind_${folder})
    get_property(uses GLOBAL PROPERTY lever_uses_${folder})
    string(REPLACE "/" "_" target lever_${folder})
    list(TRANSFORM uses REPLACE "/" "_")
    list(TRANSFORM uses PREPEND lever_)

    if(kind STREQUAL "AGENT")
      add_library(${target} INTERFACE)
      target_link_libraries(${target} INTERFACE ${uses})
    elseif(kind STREQUAL "NOMALLOC" OR LEVER_TOOL)
      lever_folder_sources(${folder} sources)
      add_library(${target} STATIC EXCLUDE_FROM_ALL ${sources})
      target_link_libraries(${target} PUBLIC ${uses})
      target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
      set_target_properties(${target} PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/src)
    endif()
    if(kind STREQUAL "NOMALLOC")
      lever_in_process(${target})
    endif()
  endforeach()
endfunction()

# For any target whose code runs in the user's process.
function(lever_in_process target)
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    PRIVATE ${PROJECT_SOURCE_DIR}/src)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
  # A zone should cost the same in a user's debug build, whose warning flags are not ours to meet.
  if(NOT LEVER_TOP_LEVEL)
    target_compile_options(${target} PRIVATE -O2 -w -ULEVER_DISABLE)
  endif()
endfunction()

# lib/lever/liblever-NAME.so: a library that lever has another program load, or loads itself.
function(lever_add_module name)
  add_library(lever-${name} MODULE ${ARGN})
  target_include_directories(lever-${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  set_target_properties(lever-${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}/lever")
  if(LEVER_INSTALL)
    install(TARGETS lever-${name} DESTINATION ${CMAKE_INSTALL_LIBDIR}/lever)
  endif()
endfunction()

# A module that records through liblever.
function(lever_add_agent name)
  lever_add_module(${name} ${ARGN})
  lever_in_process(lever-${name})
  target_link_libraries(lever-${name} PRIVATE lever lever_util_nomalloc Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(lever-${name} PRIVATE LINKER:-z,nodelete)
  set_target_properties(lever-${name} PROPERTIES INSTALL_RPATH "$ORIGIN/..")
endfunction()
