  $ . "$TESTDIR/../env.sh"

fork duplicates nothing: not finished zones, and not the one that is open when children return
through it.

  $ record -- scenario forks 200
  $ LEVER_OUTPUT=variable.lever scenario forks 200
  $ for trace in trace.lever variable.lever; do counts $trace | xargs; done
  before fork,1,0 child,200,0 step,20210,0
  before fork,1,0 child,200,0 step,20210,0
  $ lever summary --by-thread --format json trace.lever | jq '[.tables.threads[].pid] | unique | length'
  201
  $ SESSION=s.json scenario forks 4; echo s.json*
  s.json
  $ jq '[.traceEvents[] | select(.ph == "X")] | length' s.json
  419

exec and shell wrappers lead into the same trace, from any folder.

  $ record -- sh -c 'scenario steps 1; cd /; scenario steps 2 | cat; scenario exec'
  $ counts trace.lever
  replaced,1,1
  step,15,0
  $ LEVER_OUTPUT=exec.lever scenario exec; counts exec.lever; echo exec.lever*
  replaced,1,1
  step,12,0
  exec.lever

A process that outlives the command goes on recording, and so does one that starts after it.

  $ record -- scenario daemonize 100000
  lever: warning: trace.lever: still being recorded; this is the trace so far
  $ touch go; await done; await_end trace.lever; counts trace.lever
  step,100001,0
  $ rm go done
  $ record -- sh -c 'scenario steps 1; (until [ -e go ]; do sleep 0.01; done; scenario steps 100000; touch done) &'
  $ touch go; await done; counts trace.lever
  step,100001,0

A JSON session is written when its parent ends, and again in full when the last child does.

  $ rm go done; SESSION=d.json scenario daemonize 5
  lever: */d.json: still being recorded; this is the trace so far (glob)
  $ grep -c '"X"' d.json; touch go; await done; grep -c '"X"' d.json; echo d.json*
  1
  6
  d.json

A program may close every descriptor and use their numbers again: lever neither writes to its files
nor closes them.

  $ record -- scenario close-everything 200000
  $ SESSION=session.lever scenario close-everything 200000
  $ counts trace.lever session.lever
  step,800000,0

Writing a buffer is no cancellation point.

  $ LEVER_OUTPUT=c.lever scenario cancelled 200000; columns 1 --table marks c.lever
  not cancelled by lever

All that one command starts with LEVER_OUTPUT set goes into one trace, in turn or side by side. The
next command starts another.

  $ for round in 1 2; do seq 20 | LEVER_OUTPUT=many.lever xargs -P2 -n1 scenario steps; done
  $ counts many.lever; counts many.lever.old
  step,210,0
  step,210,0
  $ seq 3 | LEVER_OUTPUT=many.json xargs -n1 scenario steps; grep -c '"X"' many.json
  6

A second session on a path is a trace of its own, though a child from the first is still alive.

  $ rm go; scenario session-again 0 again.json 2>/dev/null; grep -c '"X"' again.json again.json.old
  again.json:2
  again.json.old:1
