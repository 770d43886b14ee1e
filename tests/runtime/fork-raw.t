Not for sanitized builds: they rely on the handlers that fork() runs.
Not for emulated builds: qemu-user lacks MADV_WIPEONFORK.

  $ . "$SOURCE/tests/env.sh"

A fork that runs no handlers duplicates nothing either.

  $ record -- scenario forks 200 raw
  $ counts trace.lever | xargs
  before fork,1,0 child,200,0 step,20210,0
