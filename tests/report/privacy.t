  $ . "$TESTDIR/env.sh"

By default a report has no home folder, host name or command line: not in its tables, their CSV, the
timeline or the text for readers without JavaScript.

  $ export HOME=$PWD/den; mkdir -p 'den/my runs'; echo 'work();' > den/app.c
  $ everything() { for id in $(grep -o 'gzip" id="[^"]*' report.html | cut -d'"' -f3); do part $id; done; grep -v 'gzip" id=' report.html; }
  $ jq -n --arg home "$HOME" '[{ph: "M", name: "lever_source", args: {zone: "work", file: "\($home)/app.c", line: 1}},
  >   {ph: "M", name: "process_name", pid: 1, args: {name: "server --key=hush"}},
  >   {ph: "X", pid: 1, name: "work", ts: 0, dur: 9, args: {argv: ["hush"], hostname: "hush", run: {command: "x hush"},
  >     command: "GET", flags: "-I/home/hush/inc -L/gpfs/home/hush/lib file:///Users/hush/a", near: "\($home)ier/a"}},
  >   {ph: "X", pid: 1, name: "open /home/hush/x.h", ts: 10, dur: 5},
  >   {ph: "X", pid: 1, name: "GET /home/index", ts: 20, dur: 4},
  >   {ph: "X", pid: 1, name: "/srv/app/home/view/a.c", ts: 30, dur: 3}]' > 'den/my runs/a.json'
  $ simulate_job job.lever 4 10 slow=2 every=1 per_host=2
  $ lever report "$HOME/my runs/a.json" job.lever --title "$HOME"
  lever: quoted 1 source file, which --no-source would leave out:
  lever:   /*/den/app.c (glob)
  lever: wrote report.html (* KiB) (glob)
  $ everything | grep -a -c -e hush -e 'node[01]' -e "${HOME}[^i]"
  0
  [1]
  $ part trace/args | grep -a GET | sed "s|$PWD||"
  ["argv[0]","(left out)","hostname","(left out)","run.command","(left out)","command","GET","flags","-I~/inc -L~/lib file://~/a","near","*ier/a"] (glob)
  $ part trace/zones.csv | cut -d, -f1 | grep /
  open ~/x.h
  GET /home/index
  /srv/app/home/view/a.c

Ranks that share a host can still be seen to, and the commands still work.

  $ part trace/ranks.csv | cut -d, -f1,2 | paste -sd' '
  rank,host 0,host #1 1,host #1 2,host #2 3,host #2
  $ line=$(part report | jq -r '.sections[].tables[] | select(.name == "zones").command'); echo "$line"
  lever summary --top=2000 ~/'my runs/a.json' job.lever --table=zones
  $ eval "$line" | grep -c 'GET /home/index'
  1

--no-redact keeps them all.

  $ report "$HOME/my runs/a.json" job.lever; for word in key=hush home/hush node1 "$HOME/app.c"; do everything | grep -a -c -m1 "$word"; done
  1
  1
  1
  1
