  $ . "$TESTDIR/env.sh"
  $ need dpkg-shlibdeps dpkg-deb

The .deb names what it needs, which no MPI is, and holds a lever that works.

  $ cpack --config "$BUILD/CPackConfig.cmake" -B deb >/dev/null 2>&1
  $ dpkg-deb -f deb/*.deb Depends | grep -o -e libc6 -e libdw1 -e libpcre2 -e mpi | xargs
  libc6 libdw1 libpcre2
  $ dpkg-deb -x deb/*.deb root; try_prefix "$PWD/root/usr"
  outside,1
  outside,1
  outside,1
