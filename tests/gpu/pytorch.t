Not for sanitized builds: it spends its time in Perfetto.

For PyTorch's traces from real NVIDIA and AMD GPUs, the totals are those that Perfetto's engine gives.

  $ . "$TESTDIR/env.sh"
  $ need_perfetto
  $ query="SELECT kind, count(*), sum(bytes), sum(dur) FROM (SELECT dur,
  >   CASE category WHEN 'kernel' THEN 'kernel' WHEN 'gpu_memset' THEN 'memset' WHEN 'gpu_memcpy' THEN 'h2d' ELSE 'api' END AS kind,
  >   CASE WHEN category GLOB 'gpu_*' THEN coalesce(extract_arg(arg_set_id, 'args.bytes'),
  >     (SELECT CAST(extract_arg(c.arg_set_id, 'args.size') AS INT) FROM slice c WHERE c.category = 'cuda_runtime' AND
  >      extract_arg(c.arg_set_id, 'args.correlation') = extract_arg(s.arg_set_id, 'args.correlation'))) ELSE 0 END AS bytes
  >   FROM slice s WHERE category IN ('kernel', 'gpu_memset', 'cuda_runtime') OR name GLOB 'Memcpy HtoD*') GROUP BY 1 ORDER BY 1"
  $ for trace in "$SHARED"/data/chrome-traces/kineto-*; do
  >   rows totals '\(.kind) \(.count) \(.bytes) \(.total_ns)' "$trace" | grep -v -e ' 0 0 0$' -e ^alloc -e ^free | sort | tee ours
  >   perfetto_sql "$trace" "$query" | tr '\t' ' ' | grep -v ^kind | diff ours -
  > done
  api 361 0 42297605000
  h2d 16 244403360 55503000
  kernel 79 0 10692000
  memset 3 21760 8000
  api 21 0 6804576
  h2d 2 5120 38161
  kernel 14 0 110881
