  $ . "$TESTDIR/../env.sh"

These read other projects' traces, which are not part of this one.

  $ cd "$TESTDIR/../../../shared/data" 2>/dev/null || exit 80

Each oddity: name, count, total, self and unfinished, and a "!" if there is a warning.

  $ for file in chrome-oddities/*; do
  >   echo "$(lever summary --sort name --format json $file 2>/dev/null | jq -r '[(.tables.zones[] |
  >     [.name, .count, .total_ns, .self_ns, .unfinished] | join(",") | gsub("\n"; "~")), (.warnings[:1][] | "!")] | join(" ")')" \
  >     "$(basename $file | cut -d. -f1)"
  > done | awk '{ name = $NF; $NF = ""; if (!($0 in seen)) order[n++] = $0; seen[$0] = seen[$0] " " name }
  >   END { for (i = 0; i < n; i++) print order[i] "<-" seen[order[i]] }'
  a,1,4000,4000,0 <- async_SF async_be be_out_of_order e_no_name
  a,1,14000,9000,1 b,1,5000,5000,0 <- b_without_e dur_minus1
  C:\dir,1,5000,5000,0 ! <- bad_escape
  a,1,5000,5000,0 b,1,9000,9000,0 <- big_tids same_tid_two_pids
  a,1,5000,5000,0 <- bom empty_obj epoch_float exp_ts gzip nan_arg no_pid_tid string_ids string_ts unit_ns
  child,1,2000,2000,0 parent,1,9000,7000,0 <- child_first_same_ts
  a,1,5000,5000,0 ! <- cut_mid_event e_without_b
  a,600,2000000,2000000,0 <- depth600
  a,1,2000,2000,0 b,1,2000,2000,0 ! <- e_non_top
  a,1,4000,4000,1 ! <- e_wrong_name
  a,1,1,1,0 <- float_us
  a,1,5000,5000,0 b,1,5000,5000,0 <- ndjson no_commas nul_padding trailing_comma unclosed_array unclosed_comma
  b,1,5000,5000,0 ! <- neg_dur x_no_dur
  a,1,2000,2000,0 b,1,5000,5000,0 <- neg_ts
  a,1,5000,5000,0 b,1,9000,9000,0 ! <- overlap_x
  a~b,1,5000,5000,0 <- raw_newline
  a,1,5000,5000,0 b,1,5000,5000,0 ! <- unclosed_object

Every trace gives the same summary after an export.

  $ tables() { lever summary --format json "$1" 2>/dev/null | jq .tables || echo "$1 failed"; }
  $ for file in chrome-oddities/* chrome-traces/*.{json,gz}; do
  >   cmp -s <(tables $file) <(lever export $file --to json -o - 2>/dev/null | tables -) || echo $file
  > done

Slices and marks, counters and flows are as many as Perfetto finds, but for the two differences that
docs/chrome-traces.md explains.

  $ command -v node micromamba >/dev/null || exit 80
  $ for file in chrome-traces/*.{json,gz}; do
  >   theirs=$(../tools/perfetto-sql $file 'select (select count(*) from slice), (select count(*) from counter), count(*) from flow' 2>/dev/null | tr '\t' ,)
  >   ours=$(lever sql --format csv $file 'select (select count(*) from slices) + (select count(*) from marks),
  >     (select count(*) from counters), count(*) from edges' 2>/dev/null | tail -n 1)
  >   [ "$ours" = "$theirs" ] || echo "$(basename $file | cut -c1-24): $ours, not $theirs"
  > done
  catapult-async_begin_end: 22,0,0, not 4,0,0
  kineto-benchmark_result_: 870,0,139, not 870,0,117
