  $ . "$TESTDIR/../env.sh"

These need a small file system of their own.

  $ need_namespaces --map-root-user --mount
  $ mkdir disk
  $ on_disk() { unshare -rm bash -c ". '$TESTDIR/../env.sh'; mount -t tmpfs -o size=$1 none disk && $2"; }

On a full disk the program runs on, the trace so far opens, and every zone is either there or
counted.

  $ for way in 'lever record -o disk/t.lever --' 'env LEVER_OUTPUT=disk/t.lever' 'env SESSION=disk/t.lever'; do
  >   on_disk 700k "$way scenario four-threads 200000 2>log; echo status \$?; cp disk/t.lever ."
  >   grep -o 'lost [0-9]* events that could not be written: No space left on device' log | tr -d 0-9
  >   lever summary --format json t.lever 2>/dev/null | jq -c '.tables.zones[0].count as $kept |
  >     [$kept > 50000, $kept + (.warnings[] | capture("lost (?<n>[0-9]+)").n | tonumber)]'
  > done | sort | uniq -c
        3 [true,800000]
        3 lost  events that could not be written: No space left on device
        3 status 0

Recording resumes when there is room again, with the names that could not be written.

  $ on_disk 4m 'head -c 3800k /dev/zero > disk/filler
  >   LEVER_OUTPUT=disk/t.lever scenario two-halves 200000 2>/dev/null &
  >   await ready; rm disk/filler; touch go; wait; counts --filter later disk/t.lever' 2>&1 | sed 's/lost [0-9]*/lost N/' | grep -v 'left out 1 zone'
  lever: warning: disk/t.lever: lost N events that could not be written: No space left on device
  later,200000,0

With no room for JSON, the recording stays, and no half-written file does.

  $ on_disk 1m 'SESSION=disk/s.json scenario steps 50000; ls -A disk; counts disk/s.json.lever
  >   lever export disk/s.json.lever -o disk/s.json; echo status $?; ls -A disk'
  lever: cannot write */disk/s.json: No space left on device; 'lever export' can make it from */disk/s.json.lever (glob)
  s.json.lever
  step,50000,0
  lever: cannot write disk/s.json: No space left on device
  status 1
  s.json.lever

With no room at all the program still runs, but lever fails.

  $ on_disk 4k 'head -c 4k /dev/zero > disk/filler; lever record -o disk/t.lever -- touch ran'
  lever: cannot record to disk/t.lever: No space left on device; choose another place with -o
  [1]
  $ test -e ran
  $ on_disk 4k 'lever record -o disk/t.lever -- scenario steps 5'
  lever: warning: disk/t.lever: lost 5 events that could not be written: No space left on device
  lever: recorded no zones in disk/t.lever
  lever: next: make room, or choose another place with -o
  [1]
