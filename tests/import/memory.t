Not for sanitized builds: they do not start under a limit on address space.

  $ . "$SOURCE/tests/env.sh"

A trace that needs more memory than there is gets an error, and not a crash.

  $ (ulimit -v 400000; yes '{"ph":"X","name":"a","ts":1,"dur":0}' | LEVER_THREADS=1 lever summary -)
  lever: stdin: needs more than * of the memory here* (glob)
  [1]
