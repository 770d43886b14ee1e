Not for sanitized builds: the tests with no browser cover all of lever's own code.

  $ . "$TESTDIR/env.sh"
  $ need_browser

The page of a real recording, in a browser.

  $ record -- "$BUILD/examples/mandelbrot" 6 >/dev/null
  $ report trace.lever -o trace.html --source-dir "$SOURCE"
  $ report trace.lever -o merged.html --max-slices 300
  $ name='</script><b>&amp;"<img src=x><!--'; echo "// $name" > markup.c
  $ jq -n --arg name "$name" '[{ph: "M", name: "thread_name", pid: 1, tid: 1, args: {name: $name}},
  >   {ph: "M", name: "lever_source", args: {zone: $name, file: "markup.c", line: 1}},
  >   {ph: "C", name: $name, pid: 1, ts: 1, args: {value: 1}}, {ph: "i", name: "mark", pid: 1, tid: 1, ts: 2},
  >   {ph: "X", name: $name, pid: 1, tid: 1, ts: 0, dur: 5, args: {($name): $name, address: 77}}]' |
  >   sed 's/: 77/: 9007199254740993/' > markup.json
  $ report markup.json -o markup.html --title "$name"
  $ lever export trace.lever --to json -o - | jq '.traceEvents += [{ph: "b", ts: 0}, {ph: "e", ts: 1e8} |
  >   . + {name: "download", cat: "io", id: 1, pid: 1, tid: 1}]' | report - -o async.html
  $ record -o empty.lever -- true 2>/dev/null; report empty.lever -o empty.html 2>/dev/null
  $ sed -E 's/(id="report">.{40}).{8}/\1/' trace.html > damaged.html

The page of a made-up profile, whose figures can be checked by hand.

  $ . "$SOURCE/tests/profile/env.sh"
  $ made_up_service --arg zones yes
  $ same_tables service.json -o report.html
  $ answers | sed 's/ by [0-9].*//'
  gain | 30% to gain | Halving the time of line service.c:2 in parse would cut the run's time
  gain | 20% to gain | Halving the time of the wait at service.c:6 in refill would cut the run's time
  cause | 70.0 ms of waiting | refill sleeps for 40.0 ms, in 1 wait, while it holds cache_lock; other threads lose 30.0 ms to that. | service.c:6
  $ in_browsers trace.js profile.js
  the first answer is the heaviest zone, with its line, and leads to its row
  a zone's histogram holds all its calls
  the tables are those of lever summary, and download as its CSV
  a table sorts both ways, by mouse or keyboard
  a zone leads to its longest call in the timeline
  the wheel zooms around the mouse, and W, A, S, D and a drag move the view
  a slice is drawn where it ran, in its colour, and a click gives its times
  a search counts its matches, and steps through them in order, across threads
  a flow leads to its other end, and the arrow keys go on from there
  a counter's value is under the mouse
  the flame graph's widths are the tree's totals, and it zooms and searches
  a reduced timeline says so, and its tables stay exact
  on a phone, in the dark, every view fits, and a tap selects
  names, args, source and the title stay text
  asynchronous spans are not ranked as work, and have a flame graph of their own
  an empty trace gives a page that says why
  so does a page that was damaged
  the first answer leads to the sleep, and the tables are those of lever summary
  a function's row opens on its source, with each line's share
  the timeline has states, with an arrow from the waker, and samples joined into stacks
  the flame graph switches between CPU, waiting and memory, and inverts
  every view fits a phone
