  $ . "$TESTDIR/../env.sh"

Sessions follow one another; each holds just its own zones, and leaves just its own file.

  $ scenario sessions
  lever: cannot record to no/such/folder.json: No such file or directory
  $ ls -A
  first.lever
  results.json
  second.json
  $ counts first.lever
  step,1,0
  straddler,1,1
  $ phases() { jq -c '[.traceEvents[] | select(.ph != "M") | .ph + " " + .name]' "$1"; }
  $ phases second.json
  ["X step","X step"]
  $ phases results.json
  ["X step","X step","X step"]
  $ jq -r '.traceEvents[] | select(.name == "process_labels") | .args.labels' results.json
  ended by exit

Under `lever record` and LEVER_OUTPUT too, every recording gets all that is due to it. Earlier
files are kept.

  $ LEVER_OUTPUT=variable.lever record -- scenario sessions
  lever: cannot record to no/such/folder.json: No such file or directory
  $ counts trace.lever variable.lever
  step,412,0
  straddler,2,0
  $ phases second.json
  ["X step","X step"]
  $ echo *.old
  first.lever.old results.json.old second.json.old

LEVER_OUTPUT makes JSON too, and takes the process id.

  $ mkdir pid && LEVER_OUTPUT=pid/run-%p.json scenario steps 2 && ls -A pid
  run-\d+\.json (re)
  $ phases pid/*.json
  ["X step","X step"]

The runtime's JSON is as exact as the tool's, and leaves out what JSON cannot hold.

  $ LEVER_OUTPUT=odd.json scenario odd-counters
  lever: */odd.json: left out 1 counter value that JSON cannot hold (NaN, infinity) (glob)
  $ grep -o '"value":[^}]*' odd.json
  "value":0.1
  "value":-1e+300

A place that cannot be recorded to is named and left as it is, and the program runs on.

  $ mkfifo pipe; for place in pipe pid; do LEVER_OUTPUT=$place scenario steps 1; done
  lever: cannot record to pipe: not a regular file
  lever: cannot record to pid: Is a directory
  $ test -p pipe
