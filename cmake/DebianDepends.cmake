# cpack reads this to learn what the .deb depends on. Left to itself it would name every MPI that
# lever was built for, though their modules are loaded only within a job, which has its MPI.

set(libraries ${CPACK_LEVER_BUILD}/${CPACK_LEVER_LIBDIR})
file(GLOB binaries ${CPACK_LEVER_BUILD}/bin/lever ${libraries}/liblever.so ${libraries}/lever/*.so)
list(FILTER binaries EXCLUDE REGEX "/liblever-(mpi[^/]*|cluster)[.]so$")

# dpkg-shlibdeps insists on this file, and finds no package for liblever itself.
set(folder ${CPACK_LEVER_BUILD}/CMakeFiles/shlibdeps)
file(WRITE ${folder}/debian/control "")
execute_process(COMMAND dpkg-shlibdeps -O --ignore-missing-info ${binaries} WORKING_DIRECTORY ${folder}
  RESULT_VARIABLE status OUTPUT_VARIABLE depends ERROR_VARIABLE errors OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "dpkg-shlibdeps, of the package dpkg-dev, failed: ${status}\n${errors}")
endif()
string(REPLACE "shlibs:Depends=" "" CPACK_DEBIAN_PACKAGE_DEPENDS "${depends}")
