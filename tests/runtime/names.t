  $ . "$TESTDIR/../env.sh"

Names stay text in every output.

  $ record -- scenario hostile-names
  $ lever summary --sort name trace.lever | tail -n +4 | sed 's/ *[0-9.]*%.*//'
  \x1b[31mred
  <b>|*x*
  =1+1
  a\u009b
  bad \xff\xc3 bytes
  caf\xc3\xa9 \xe6\x97\xa5\xe6\x9c\xac (esc)
  nul\x00byte
  say "hi", \ok
  two\nlines
  $ lever summary --by-thread trace.lever | LC_ALL=C grep -c '[[:cntrl:]]'
  0
  [1]
  $ lever summary --sort name --format csv trace.lever | tail -n +2 | sed 's/,1,.*//'
  \x1b[31mred
  <b>|*x*
  '=1+1
  a\u009b
  bad \xff\xc3 bytes
  caf\xc3\xa9 \xe6\x97\xa5\xe6\x9c\xac (esc)
  nul\x00byte
  "say ""hi"", \ok"
  "two
  lines"
  $ lever summary --filter '<b>' --format md trace.lever | tail -n 1 | cut -d' ' -f2
  &lt;b&gt;\|\*x\*

All three writers of JSON agree, and write valid UTF-8.

  $ lever summary --format json trace.lever | tee summary.json | jq -ac '[.tables.zones[].name] | sort'
  ["\u001b[31mred","<b>|*x*","=1+1","a\u009b","bad \\xff\\xc3 bytes","caf\u00e9 \u65e5\u672c","nul\u0000byte","say \"hi\", \\ok","two\nlines"]
  $ lever export trace.lever -o tool.json; LEVER_OUTPUT=runtime.json scenario hostile-names
  $ for f in tool.json runtime.json; do
  >   jq --slurpfile s summary.json '([.traceEvents[] | select(.ph == "X").name] | sort) == ([$s[0].tables.zones[].name] | sort)' $f
  > done
  true
  true
  $ iconv -f utf-8 -t utf-8 summary.json tool.json runtime.json > /dev/null
