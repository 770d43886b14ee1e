  $ . "$TESTDIR/../env.sh"

FetchContent builds just the runtime, looks for no package, and keeps the project's
-finstrument-functions out of it. The repository is a copy of the working tree.

  $ mkdir repository; cp -r "$SOURCE"/{CMakeLists.txt,cmake,include,src} repository
  $ (cd repository; git init -qb main; git add .; git -c user.name=test -c user.email=test@example.com commit -qm copy)
  $ cmake -S "$TESTDIR/outside" -B fetched -DLEVER_URL="file://$PWD/repository" \
  >   -DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON -DCMAKE_C_FLAGS=-finstrument-functions >/dev/null 2>&1
  $ cmake --build fetched -j2 >/dev/null
  $ ls fetched/_deps/lever-build | grep -e '^lever$' -e '^bin$' -e '^lib' | xargs
  liblever.a liblever.so liblever.so.0 liblever.so.0.* (glob)
  $ for program in with_lever with_static; do record --functions -- fetched/$program; tree trace.lever | xargs; done
  main x1 | outside x1
  main x1 | outside x1

The program still runs once it is installed and moved, and its build folder is gone.

  $ cmake --install fetched --prefix "$PWD/first" >/dev/null; mv first moved; rm -r fetched
  $ record -- moved/bin/with_lever; counts trace.lever
  outside,1,0
