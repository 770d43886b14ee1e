  $ . "$TESTDIR/../env.sh"

However the program dies, and however it was recorded, every finished zone is there and the open
ones are marked. 100,000 zones a thread fill several buffers and part of another.

  $ for death in segv kill _exit exit; do
  >   rm -f ?.lever; record -o a.lever -- scenario crash 100000 $death; status=$?
  >   LEVER_OUTPUT=b.lever quietly scenario crash 100000 $death
  >   SESSION=c.lever quietly scenario crash 100000 $death
  >   echo $death $status $?
  >   for trace in a b c; do counts $trace.lever | xargs; done | uniq -c
  > done
  the program was killed by signal 11 (Segmentation fault)
  segv 139 139
        3 doomed,1,1 hung,1,1 step,200000,0
  the program was killed by signal 9 (Killed)
  kill 137 137
        3 doomed,1,1 hung,1,1 step,200000,0
  _exit 3 3
        3 doomed,1,1 hung,1,1 step,200000,0
  exit 4 4
        3 doomed,1,1 hung,1,1 step,200000,0

What a crash leaves is one file, which can be moved.

  $ mkdir moved && cd moved
  $ LEVER_OUTPUT=x.lever quietly scenario crash 10 kill; ls -A
  x.lever
  $ mv x.lever y.lever && counts --filter step y.lever
  step,20,0
  $ cd ..

A JSON session that crashed is recovered by either name. The JSON of the run before is moved aside,
so that it cannot pass for this one's.

  $ SESSION=s.json scenario steps 1
  $ SESSION=s.json quietly scenario crash 1000 segv; echo s.json*
  s.json.lever s.json.old
  $ lever export s.json.lever -o one.json
  $ lever export s.json -o s.json
  lever: warning: s.json: its session never ended; reading s.json.lever
  $ for f in one.json s.json; do jq -c '[.traceEvents[].ph] - ["M"] | group_by(.) | map([.[0], length])' $f; done
  [["B",2],["E",2],["X",2000]]
  [["B",2],["E",2],["X",2000]]

Killed from outside at any instant, even with its recorder, the program has recorded all the zones
that it counted, and at most one more.

  $ for round in 1 2 3 4 5 6; do
  >   rm -f ready
  >   if ((round % 2)); then
  >     env LEVER_OUTPUT=k.lever scenario endless $((round * 70000)) & victims=$!
  >   else
  >     env lever record -o k.lever -- sh -c 'echo $$ > pid; exec scenario endless 200000' & victims=$!
  >   fi
  >   disown; await ready
  >   ((round % 2)) || victims="$victims $(cat pid)"
  >   kill -KILL $victims; await_end k.lever
  >   finished=$(($(counts k.lever | cut -d, -f2,3 | tr , -)))
  >   extra=$((finished - $(od -An -td8 count)))
  >   ((extra == 0 || extra == 1)) || echo "round $round: $extra"
  > done

Emptying the trace loses it, but harms neither the program nor the recorder.

  $ for way in 'lever record -o e.lever --' 'env LEVER_OUTPUT=e.lever'; do
  >   rm -f ready go done; $way scenario two-halves 200000 2>log &
  >   await ready; : > e.lever; touch go; wait $!; echo $? done*; grep -c 'e.lever' log
  > done
  1 done
  1
  0 done
  1
  $ cat log
  lever: */e.lever was emptied or removed while recording, so its events are lost (glob)

A bus error of the program's own still ends it.

  $ LEVER_OUTPUT=e.lever quietly scenario own-bus-error
  [135]
