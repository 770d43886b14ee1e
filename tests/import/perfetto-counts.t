Not for sanitized builds: it spends its time in Perfetto.

  $ . "$SOURCE/tests/env.sh"
  $ need_perfetto

In other projects' traces, slices and marks, counters and flows are as many as Perfetto finds, but for
the two differences that docs/chrome-traces.md explains.

  $ for file in "$SHARED"/data/chrome-traces/*.{json,gz}; do
  >   theirs=$(perfetto_sql $file 'select (select count(*) from slice), (select count(*) from counter), count(*) from flow' 2>/dev/null | tr '\t' ,)
  >   ours=$(lever sql --format csv $file 'select (select count(*) from slices) + (select count(*) from marks),
  >     (select count(*) from counters), count(*) from edges' 2>/dev/null | tail -n 1)
  >   [[ $ours && $ours = "$theirs" ]] || echo "$(basename $file | cut -c1-24): $ours, not $theirs"
  > done
  catapult-async_begin_end: 22,0,0, not 4,0,0
  kineto-benchmark_result_: 870,0,139, not 870,0,117
