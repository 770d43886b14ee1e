  $ . "$TESTDIR/../env.sh"
  $ event='{"ph":"X","name":"a","ts":1,"dur":0}'

A file that is cut off or malformed gives the place, and every whole event, before and after.

  $ for text in "[$event,{\"ph\":\"X\",\"na" "{\"traceEvents\":[$event" "[$event,{\"ph\":\"X\",\"ts\":oops},$event]" \
  >     "$event\n{\"ph\":\"X\",\"name\":\"cra\n$event\n$event" "[$event,{\"args\":[1,$event,$event"; do
  >   printf '%b' "$text" | counts -
  > done
  lever: warning: stdin: cut off within the event at byte 38; showing those that are whole
  a,1,0
  lever: warning: stdin: cut off before its closing brace; showing the events that are whole
  a,1,0
  lever: warning: stdin: malformed JSON at byte 53; skipped 1 damaged place, and kept the events that are whole
  a,2,0
  lever: warning: stdin: malformed JSON at byte 61; skipped 1 damaged place, and kept the events that are whole
  a,3,0
  lever: warning: stdin: cut off within the event at byte 38; showing those that are whole
  a,3,0

So does compressed data that is cut off.

  $ seq 100000 | sed 's/.*/{"ph":"X","name":"a","ts":&,"dur":1}/' > lines.json
  $ for tool in gzip zstd; do
  >   $tool < lines.json > packed; head -c $(($(stat -c %s packed) / 2)) packed > half
  >   columns 2 half 2>log | awk '{ print ($1 > 20000 && $1 < 100000) }'; head -n 1 log
  > done
  1
  lever: warning: half: the gzip data is cut off
  1
  lever: warning: half: the zstd data is cut off

What is no trace is refused, with what it looks like.

  $ mkdir junk && cd junk
  $ echo '{"name":"app","version":1}' > package.json; echo '[{"file":"a.c"},{"file":"b.c"}]' > commands.json
  $ echo '[section]' > setup.ini; echo '<html>' > page; printf 'PK\3\4' > zip; printf '\1\2\3\4' > blob
  $ echo hello | gzip > text.gz; cp "$BUILD/bin/lever" program; printf 2ELIFREP > perf.data
  $ for file in *; do lever summary $file; [ $? = 1 ] || echo wrong status; done 2>&1 | sed "s/; see 'lever help formats'//"
  lever: blob: not a known trace format: it looks like binary data
  lever: commands.json: JSON, but no trace: it has no "traceEvents" array, and no events with a "ph"
  lever: package.json: JSON, but no trace: it has no "traceEvents" array, and no events with a "ph"
  lever: page: HTML or XML, not a trace
  lever: perf.data: perf.data from a big-endian machine; pipe 'perf script' into lever instead
  lever: program: a program, not a trace; record it with 'lever record'
  lever: setup.ini: no trace events, and malformed or other JSON at byte 1
  lever: text.gz: not a known trace format: it looks like plain text
  lever: zip: a zip archive; unpack it first
  $ cd ..

In a folder such files are skipped, in one line. The number of threads changes nothing.

  $ lever summary junk
  lever: junk: no traces among its 9 files; see 'lever help formats'
  [1]
  $ for i in $(seq 30); do head -n $((i * 100)) lines.json > junk/$i.json; done
  $ for threads in 1 2 7; do LEVER_THREADS=$threads counts junk lines.json; done 2>&1 | sort | uniq -c
        3 a,146500,0
        3 lever: warning: junk: skipped 9 files (no trace, .old, or a copy): junk/blob, ...

Limits are refused at once, even when the input has no end.

  $ forever() { printf '%s' "$1"; yes "$2" | tr -d '\n'; }
  $ forever "[$event,{\"args\":" '[' | lever summary -
  lever: stdin: JSON nested more than 1000 deep, at byte 1046; see 'lever help limits'
  [1]
  $ forever "[$event,{\"args\":\"" xxxxxxxxxxxxxxxx | lever summary -
  lever: stdin: one value of more than 64.0 MiB, at byte 38; see 'lever help limits'
  [1]
  $ { printf '[%s,{"name":"' "$event"; head -c 4194305 /dev/zero | tr '\0' x; echo '"}]'; } | lever summary -
  lever: stdin: a name of more than 4.00 MiB, at byte 46; see 'lever help limits'
  [1]
  $ { echo "[$event"; cat /dev/zero; } | zstd -1 2>/dev/null | lever summary -
  lever: stdin: inflates more than 200 times, which no real trace does; if this is one, decompress it first
  [1]

Events after a bracket that closes too soon are not lost, and nor is a run appended to a cut one.

  $ for text in "{\"traceEvents\":[$event],$event]}" "{\"traceEvents\":[$event]\n{\"traceEvents\":[$event]}"; do
  >   printf '%b' "$text" | counts - 2>&1 | cut -d';' -f1 | xargs
  > done
  lever: warning: stdin: malformed JSON at byte 54 a,2,0
  lever: warning: stdin: malformed JSON at byte 54 a,2,0
