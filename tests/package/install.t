  $ . "$TESTDIR/env.sh"

An installation can be moved, and then serves pkg-config and find_package.

  $ cmake --install "$BUILD" --prefix "$PWD/first" >/dev/null; mv first moved
  $ (cd moved; find . ! -type d ! -path '*/doc/*' ! -name 'lever-*-*.cmake' | LC_ALL=C sort) |
  >   grep -vE 'liblever-(cuda|nvtx|opencl|openmp|vulkan|mpi|cluster)|/vulkan/' # Those are optional.
  ./bin/lever
  ./include/lever/compat/tracy/Tracy.hpp
  ./include/lever/compat/tracy/TracyC.h
  ./include/lever/compat/tracy/common.h
  ./include/lever/device.glsl
  ./include/lever/device.h
  ./include/lever/device/clock.h
  ./include/lever/device/host.h
  ./include/lever/device/layout.h
  ./include/lever/device/place.h
  ./include/lever/lever.f90
  ./include/lever/lever.h
  ./lib/cmake/lever/Fortran.cmake
  ./lib/cmake/lever/lever-config.cmake
  ./lib/cmake/lever/lever-targets.cmake
  ./lib/cmake/lever/tracy/TracyConfig.cmake
  ./lib/lever/liblever-allocations.so
  ./lib/lever/liblever-causal.so
  ./lib/lever/liblever-compilers.so
  ./lib/lever/liblever-functions.so
  ./lib/lever/liblever-openacc.so
  ./lib/lever/liblever-sample.so
  ./lib/lever/liblever-waits.so
  ./lib/liblever.a
  ./lib/liblever.so
  ./lib/liblever.so.0
  ./lib/liblever.so.0.1.0
  ./lib/pkgconfig/lever-tracy.pc
  ./lib/pkgconfig/lever.pc
  ./share/bash-completion/completions/lever
  ./share/man/man1/lever.1

Each optional part that was built is installed.

  $ optional() { (cd "$1"; find lib/lever -type f | grep -E 'liblever-(cuda|nvtx|opencl|openmp|vulkan|mpi|cluster)|/vulkan/' | sort); }
  $ diff <(optional "$BUILD") <(optional moved)
  $ try_prefix "$PWD/moved"
  outside,1
  outside,1
  outside,1

find_package gives Fortran its module.

  $ cmake -S "$TESTDIR/outside" -B found -DWITH_FORTRAN=ON >/dev/null && cmake --build found --target in_fortran >/dev/null
  $ profile moved found/in_fortran
  fortran,1

It finds its agent, even with a space in its path.

  $ echo 'int main(void) { return 0; }' | cc -xc -finstrument-functions - -o plain
  $ mv moved 'a b'; 'a b/bin/lever' record --functions -- ./plain 2>/dev/null; counts trace.lever
  main,1,0

The man page is sound, and has the options.

  $ groff -man -ww -Tascii -P-cbou 'a b/share/man/man1/lever.1' | grep -c -e '^ *--keep-last SIZE'
  2
