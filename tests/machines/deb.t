`./dev try deb` makes the package and a clean Debian 12, and runs this. apt fetches what the package depends on.

  $ . "$SOURCE/tests/env.sh"; . "$TESTDIR/tree.sh"; need_file "$SOURCE/build/trees/bookworm" "$BUILD"/lever_*.deb
  $ open_tree "$SOURCE/build/trees/bookworm"; cp "$BUILD"/lever_*.deb "$changes/tmp/lever.deb"
  $ as_root sh -c 'apt-get update && apt-get install -y /tmp/lever.deb' >apt.log 2>&1 || cat apt.log

It brings no MPI and no compiler with it.

  $ as_root dpkg-query -W -f '${Package}\n' | grep -e mpi -e '^gcc$' -e '^lever$'
  lever

An ordinary user gets an answer for a program of Debian's.

  $ seq 1000000 >"$changes/tmp/numbers"
  $ answers lever sort --parallel=2 -S 200M /tmp/numbers
  of wall time,What to fix first,a gain,function,wait
