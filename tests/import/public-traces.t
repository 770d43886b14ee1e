  $ . "$TESTDIR/../env.sh"

These read other projects' traces, which are not part of this one.

  $ need_shared
  $ cd "$SHARED/data"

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

Every trace gives the same summary after an export. One has no events of the kinds that lever reads.

  $ tables() { lever summary --format json "$1" 2>/dev/null | jq -c .tables; }
  $ for file in chrome-oddities/* chrome-traces/*.{json,gz}; do
  >   before=$(tables $file); after=$(lever export $file --to json -o - 2>/dev/null | tables -)
  >   [ "$before" = "$after" ] || echo "differs: $file"
  >   [[ $before == *'"name":'* ]] || echo "empty: $file"
  > done
  empty: chrome-traces/catapult-chromeos_system_trace.json
