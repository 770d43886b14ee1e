# Install rules and the .deb. Nothing installed names the prefix, so it can be moved.

include(CMakePackageConfigHelpers)

foreach(target lever lever_static)
  target_include_directories(${target} INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()
foreach(folder compat compat/tracy)
  target_include_directories(lever_tracy INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/lever/${folder}>)
endforeach()
install(TARGETS lever lever_static lever_tracy EXPORT lever)
install(DIRECTORY include/lever TYPE INCLUDE)

install(EXPORT lever NAMESPACE lever:: FILE lever-targets.cmake
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/lever)
write_basic_package_version_file(lever-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/lever-config.cmake cmake/Fortran.cmake ${PROJECT_BINARY_DIR}/lever-config-version.cmake
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/lever)
install(FILES cmake/TracyConfig.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/lever/tracy)

file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(name lever lever-tracy)
  configure_file(cmake/${name}.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
if(LEVER_TOOL)
  install(TARGETS lever_tool)
  install(FILES ${PROJECT_BINARY_DIR}/lever.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 OPTIONAL)
  install(FILES src/cli/completion.bash RENAME lever
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  install(FILES README.md CHANGELOG.md TYPE DOC)
  install(DIRECTORY docs TYPE DOC)
endif()

if(LEVER_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The lever developers")
  set(CPACK_PACKAGE_DESCRIPTION "A profiler for C, C++, Fortran and CUDA programs.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "openmpi-bin | mpich")
  set(CPACK_LEVER_BUILD ${PROJECT_BINARY_DIR})
  set(CPACK_LEVER_LIBDIR ${CMAKE_INSTALL_LIBDIR})
  set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/cmake/DebianDepends.cmake)
  include(CPack)
endif()
