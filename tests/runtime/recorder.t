  $ . "$TESTDIR/../env.sh"

When the recorder is killed, the trace can be read at once, and the program runs on and writes the
rest itself. 4 million zones are more than all the buffers hold.

  $ env lever record -- scenario two-halves 4000000 & recorder=$!
  $ disown; await ready; kill -KILL $recorder
  $ counts trace.lever
  lever: warning: trace.lever: still being recorded; this is the trace so far
  step,4000000,0
  $ touch go; await done; await_end trace.lever
  $ counts trace.lever
  later,4000000,0
  step,4000000,0

A recorder that is stopped is waited for, but not for good.

  $ rm ready go done
  $ env lever record -- scenario two-halves 4000000 2>log & recorder=$!
  $ await ready; kill -STOP $recorder; touch go; await done
  $ kill -CONT $recorder; wait $recorder
  $ counts trace.lever
  later,4000000,0
  step,4000000,0

A second recorder may not take a file that is in use.

  $ rm ready go done
  $ env lever record -- scenario two-halves 1 2>log & recorder=$!
  $ await ready; lever record -- touch ran
  lever: cannot record to trace.lever: another process is recording to it; choose another place with -o
  [1]
  $ touch go; wait $recorder && test ! -e ran

Signals sent to lever reach the program, whose handler decides how it ends.

  $ for signal in TERM USR1; do
  >   rm ready; env lever record -- scenario await-signal 2>log & recorder=$!
  >   await ready; kill -$signal $recorder; wait $recorder; echo $? $(counts trace.lever)
  > done
  15 handler,1,0
  10 handler,1,0

One that is sent to the whole process group reaches it once, not twice.

  $ rm ready; setsid -w sh -c 'echo $$ > group; exec lever record -- scenario await-signal' 2>log &
  $ await ready; kill -USR1 -- -$(cat group); wait $!
  [10]

A zone that a process died in lasts until the recorder last saw it alive, even behind a wrapper.

  $ record -- sh -c 'scenario hang 1500; true'
  $ test "$(columns 3 trace.lever)" -gt 100000000
