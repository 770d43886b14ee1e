  $ . "$TESTDIR/../env.sh"

The names in a library outlast it.

  $ record -- scenario unload 50 "$PROGRAMS/libplugin.so"
  $ tree trace.lever
  host x1
  | in plugin x50

So they do when it takes its own copy of the runtime with it, which leaves no descriptor behind.
Two copies cannot nest their zones, and lever says so.

  $ (ulimit -n 64; record -- scenario unload 100 "$PROGRAMS/libplugin_static.so")
  lever: warning: trace.lever: found 100 extra runtimes in one process; its zones do not nest with the others, which overstates self time. Link liblever.so instead of liblever.a
  $ counts trace.lever 2>/dev/null
  host,1,0
  in plugin,100,0
