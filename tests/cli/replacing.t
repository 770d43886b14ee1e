  $ . "$TESTDIR/../env.sh"
  $ record -o a.lever -- scenario steps 1

Each kind of output replaces an empty file and its own kind, and no other.

  $ write() {
  >   case $1 in
  >   lever) record -o $2 -- scenario steps 1 ;;
  >   html) lever report a.lever -o $2 ;;
  >   *) lever export a.lever --to $1 -o $2 ;;
  >   esac >/dev/null 2>said
  > }
  $ kinds='lever html json json.gz pftrace sqlite folded'
  $ mkdir kept; for kind in $kinds; do : > kept/$kind; write $kind kept/$kind || cat said; done; ls kept | xargs
  folded html json json.gz lever pftrace sqlite
  $ printf '\nmy notes\n' > kept/text; echo '{"name": "app"}' > kept/package; gzip < kept/text > kept/gzip
  $ echo '<!doctype html><title>mine</title>' > kept/page; cp /bin/sh kept/program
  $ python3 -c 'import sqlite3; sqlite3.connect("kept/database").execute("create table mine(x)")'
  $ for kind in $kinds; do
  >   for there in kept/*; do
  >     cp $there out
  >     if write $kind out; then echo "$kind replaces ${there#*/}"
  >     elif ! cmp -s $there out || ! grep -q 'another kind of file' said; then echo "$kind on $there: $(cat said)"; fi
  >     rm -f out out.old
  >   done
  > done
  lever replaces lever
  html replaces html
  json replaces json
  json.gz replaces json.gz
  pftrace replaces pftrace
  sqlite replaces sqlite
  folded replaces folded

The same goes for the runtime, for a job's folder, and for the .old beside a trace. The program runs on unrecorded.

  $ cp kept/text notes; cp kept/package package.json; cp kept/text a.lever.old
  $ lever record -o notes -- echo ran
  lever: cannot record to notes: it is another kind of file, which lever will not replace; choose another place with -o
  [1]
  $ for path in notes package.json a.lever; do LEVER_OUTPUT=$path scenario steps 1; done
  lever: cannot record to notes: it is another kind of file, which lever will not replace
  lever: cannot record to package.json: it is another kind of file, which lever will not replace
  lever: cannot record to a.lever: its .old is another kind of file, which lever will not replace
  $ cmp kept/text notes && cmp kept/package package.json && cmp kept/text a.lever.old && echo notes* package*
  notes package.json

A program that cannot start leaves both the trace and its .old.

  $ for zones in 1 2; do record -o b.lever -- scenario steps $zones; done
  $ echo '#!/no/such/shell' > job; chmod +x job; lever record -o b.lever -- ./job
  lever: ./job: cannot run it: No such file or directory
  [127]
  $ counts b.lever; counts b.lever.old; ls -A | grep -c tmp
  step,2,0
  step,1,0
  0
  [1]

The temporary file of a lever that was killed goes with the next output to its folder. That of a running one stays.

  $ mkdir left; mkfifo never
  $ temporaries() { ls -A left | grep -c 'tmp$'; }
  $ for next in 'record -o left/c.lever -- scenario steps 1' 'write json left/c.json' 'env LEVER_OUTPUT=left/d.lever scenario steps 1'; do
  >   "$(type -P lever)" export never -o left/x.json & victim=$!
  >   for _ in $(seq 6000); do [ "$(temporaries)" = 0 ] && sleep 0.01 || break; done
  >   $next; alive=$(temporaries)
  >   kill -KILL $victim; wait $victim 2>/dev/null
  >   $next; echo $alive $(temporaries)
  > done 2>&1 | grep -v Killed
  1 0
  1 0
  1 0
