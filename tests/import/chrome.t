  $ . "$TESTDIR/../env.sh"
  $ x() { printf '{"ph":"X","pid":1,"tid":%s,"name":"%s","ts":%s,"dur":%s}' "${4:-1}" "$1" "$2" "$3"; }
  $ e() { printf '{"ph":"%s","pid":1,"tid":1,"name":"%s","ts":%s%s}' "$1" "$2" "$3" "${4:+,$4}"; }
  $ read_as() { columns 1-4,9 - | xargs -d'\n'; }

A child's time leaves its parent's self time, even when the child comes first in the file.

  $ echo "[$(x parse 20 30), $(x compile 0 100)]" | tee nested.json | read_as
  compile,1,100000,70000,0 parse,1,30000,30000,0

Every form that people's tools save reads the same, without a word.

  $ a=$(x parse 20 30) b=$(x compile 0 100)
  $ { for text in "{\"a\":[{}],\"traceEvents\":[$a,$b],\"z\":{\"ph\":\"]}\\\"\"}}" "$a\n$b\n" "[$a,$b" "[$a,$b,\r\n" \
  >       "[$a,$b,]" "[$a\n$b,{}]" "[$a,$b\0\0\0" "\xef\xbb\xbf[$a,$b]\x1a" "[$a]\n[$b]" "[$a,\n[$b,"; do
  >     printf '%b' "$text" | read_as
  >   done
  >   for filter in 'jq .' gzip zstd 'iconv -t utf-16' 'iconv -t utf-16be' 'iconv -t utf-16 | gzip' 'gzip | zstd'; do
  >     sh -c "$filter" < nested.json | read_as
  >   done
  >   { echo "[$a," | gzip; echo "$b]" | gzip; head -c 100 /dev/zero; } | read_as
  > } 2>&1 | uniq -c | xargs
  18 compile,1,100000,70000,0 parse,1,30000,30000,0

Times are exact to the nanosecond, however they are written.

  $ echo "[$(x a 1700000000000000.123 '"1.5"'), $(x b 1.700000000000000124e15 4.9E-4), $(x c 1700000000000002 0.0015)]" > exact.json
  $ lever sql --format csv exact.json 'select name, start_ns, dur_ns from slices' | xargs
  name,start_ns,dur_ns a,0,1500 b,1,0 c,1877,2

On a tie the longer slice is the parent. Of two alike, it is the one that the writer's habit implies.

  $ echo "[$(x child 0 2), $(x parent 0 9), $(x inner 20 5), $(x outer 20 5), $(x c 31 1), $(x p 30 5)]" | tree - | xargs
  outer x1 | inner x1 p x1 | c x1 parent x1 | child x1
  $ echo "[$(x p 0 9), $(x c 1 1), $(x outer 20 5), $(x inner 20 5)]" | tree - | xargs
  outer x1 | inner x1 p x1 | c x1

Overlapping slices are siblings, and their parent loses the time that they cover just once.

  $ echo "[$(x parent 0 100), $(x a 10 30), $(x b 20 40), $(x in-b 50 5)]" | read_as
  lever: warning: stdin: found 1 overlap of zones on one thread; both are kept whole, and neither is the other's child
  a,1,30000,30000,0 b,1,40000,35000,0 in-b,1,5000,5000,0 parent,1,100000,50000,0

Rounding alone makes no overlap.

  $ echo "[$(x parent 0.0004 1.0004), $(x child 0.5005 0.5003)]" | tree -
  parent x1
  | child x1

B and E are paired in time order: by name, or without one the innermost. What stays open runs to the
end of the trace.

  $ echo "[$(e E a 9), $(e B a 1), $(e B b 2), $(e E '' 4), $(e E z 5), $(e B open 10), $(x cut 12 -1), $(x last 15 5 2)]" | read_as
  lever: warning: stdin: ignored 1 end event with no open zone of that name
  a,1,8000,6000,0 b,1,2000,2000,0 cut,1,8000,8000,1 last,1,5000,5000,0 open,1,10000,2000,1

Async slices have tracks of their own, by category and id. Ids are opaque.

  $ cat > tracks.json <<EOF
  > [$(e b one 0 '"cat":"c","id":"0x1"'), $(e b two 1 '"cat":"c","id":"0x2"'), $(e b three 2 '"cat":"d","id":"0x1"'),
  >  $(e e one 5 '"cat":"c","id":"0x1"'), $(e e two 7 '"cat":"c","id":"0x2"'), $(e e three 9 '"cat":"d","id":"0x1"'),
  >  $(e S old 0 '"id":1'), $(e F old 3 '"id":1'),
  >  $(x text 0 9 '"stream 7"'), $(x big 1 9 1099511627776), $(x minus 2 9 -1), $(x same 3 1 '"-1"'),
  >  {"ph":"M","name":"thread_name","pid":1,"tid":-1,"args":{"name":"caf\u00e9 \ud83d\ude00"}}]
  > EOF
  $ lever sql --format json tracks.json 'select s.name, dur_ns, depth, kind, tid, t.name as track from slices s
  >   join tracks t on t.id = s.track' | jq -ac '.tables.rows[] | map(.)'
  ["one",5000,0,"async",1,"one"]
  ["two",6000,0,"async",1,"two"]
  ["three",7000,0,"async",1,"three"]
  ["old",3000,0,"async",1,"old"]
  ["text",9000,0,"thread","stream 7",null]
  ["big",9000,0,"thread",1099511627776,null]
  ["minus",9000,0,"thread",-1,"caf\u00e9 \ud83d\ude00"]
  ["same",1000,1,"thread",-1,"caf\u00e9 \ud83d\ude00"]

Flows bind to the slice around them or to the next one, in steps, or by bind_id.

  $ cat > flows.json <<EOF
  > [$(x a 0 10), $(x b 20 10), $(x c 40 10), $(x d 60 10),
  >  $(e s f 5 '"id":1'), $(e t f 25 '"id":1'), $(e f f 45 '"id":1,"bp":"e"'),
  >  $(e s f 6 '"id":2'), $(e f f 55 '"id":2'), $(e s f 7 '"id":3'),
  >  $(e X from 80 '"dur":5,"bind_id":"x","flow_out":true'), $(x child 80 1),
  >  $(e X via 90 '"dur":5,"bind_id":"x","flow_in":true,"flow_out":true'), $(e X to 99 '"dur":1,"bind_id":"x","flow_in":true')]
  > EOF
  $ lever sql --format csv flows.json "select f.name || '>' || t.name as edge from edges
  >   join slices f on f.id = from_slice join slices t on t.id = to_slice order by 1" | xargs
  lever: warning: flows.json: left out 1 flow event with no partner, or outside any zone
  edge a>b a>d b>c from>via via>to

Each numeric argument is a counter.

  $ echo "[$(e C mem 1 '"args":{"heap":2,"stack":"3.5","note":"x"}'), $(e C q 1 '"args":{"value":4}'), $(e i tick 2), $(e R tick 3)]" > points.json
  $ for table in counters marks; do columns 1-3 --table $table points.json 2>/dev/null; done
  mem heap,1,2
  mem stack,1,3.5
  q,1,4
  tick,2

What is dropped or repaired is counted.

  $ echo "[$(x 'C:\dir\new' 0 1), $(x neg 0 -5), $(e X nodur 0), $(x late 1e30 1), $(e P sample 0), {\"a\":1}]" | counts -
  lever: warning: stdin: ignored 1 object with no "ph"
  lever: warning: stdin: dropped 1 event whose "ts" is missing, no number, or beyond 146 years of microseconds
  lever: warning: stdin: dropped 2 X events whose "dur" is missing, negative or too large
  lever: warning: stdin: ignored 1 event of kinds that lever does not read, such as objects and memory dumps
  lever: warning: stdin: kept backslashes as they are in 1 event with an invalid escape
  C:\dir\new,1,0

Pairs that were written whole, as they ended, keep their own durations where they tie in time.

  $ echo "[$(e B '' 0 '"args":{"is":"child"}'), $(e E '' 5), $(e B '' 5 '"args":{"is":"old"}'), $(e E '' 7 '"args":{"is":"next"}'),
  >   $(e B '' 0 '"args":{"is":"parent"}'), $(e E '' 900)]" > ties.json
  $ lever sql --format csv ties.json 'select value, dur_ns, depth from slices join args on slice = id' | xargs
  value,dur_ns,depth parent,900000,0 child,5000,1 next,2000,1

A writer that held epoch microseconds in a double has steps of 250 ns, which make no overlap either.

  $ echo "[$(x p 1700000000000000.0 100.1), $(x c 1700000000000000.2 100.0)]" | read_as
  c,1,100000,100000,0 p,1,100100,200,0

A thread may be chosen by an id that is text.

  $ counts --thread stream tracks.json
  text,1,0
