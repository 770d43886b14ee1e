Not for sanitized builds: it spends its time in Perfetto.

  $ . "$TESTDIR/../env.sh"

Perfetto's own engine is the judge of the exports. It is not part of this project.

  $ need_perfetto
  $ record -- sh -c 'scenario everything; scenario crash 2000 kill; scenario forks 2; scenario exec; scenario odd-counters' 2>/dev/null
  $ lever export trace.lever -o trace.json 2>/dev/null; lever export trace.lever -o trace.pftrace

There are no import errors. Marks count as slices there, and only protobuf can hold a NaN.

  $ for export in trace.json trace.pftrace; do perfetto_sql $export 2>/dev/null | xargs; done
  slices=4246 open=0 counters=7 flows=2
  slices=4246 open=0 counters=8 flows=2

Counts agree, and so do durations: exactly in protobuf, and in JSON to the nanosecond a zone that
Perfetto loses by reading microseconds as a double.

  $ columns 1-3 --exclude 'recurse|by call' trace.lever > ours
  $ for export in trace.json trace.pftrace; do
  >   perfetto_sql $export "select name, count(*), sum(dur) from slice where name not in ('recurse', 'by call', 'sent') group by 1 order by 1" |
  >   tr '\t' , | paste -d, ours - |
  >   awk -F, -v json=${export#*.} '$1 != $4 || $2 != $5 || ($3 - $6) ^ 2 > (json == "json" ? $2 : 0) ^ 2 { print } END { print NR }'
  > done
  13
  13

Flows join the right zones, and nesting is as recorded.

  $ for export in trace.json trace.pftrace; do
  >   perfetto_sql $export "select distinct a.name, b.name from flow join slice a on a.id = slice_out join slice b on b.id = slice_in" \
  >     "select max(depth) from slice where name = 'recurse'" | xargs
  > done
  produce consume 4
  produce consume 4

A profile's states and joined samples are slices, and each wake-up is a flow. tests/profile/service.jq has the times.

  $ jq -n -f "$SOURCE/tests/profile/service.jq" > service.json
  $ for export in drawn.json drawn.pftrace; do
  >   lever export service.json -o $export
  >   perfetto_sql $export "select (select count(*) from flow), name, sum(dur) / 1000000 from slice
  >     where name like 'blocked%' or name in ('running', 'memcpy') group by name order by name" | xargs
  > done
  2 blocked: join 100 2 blocked: lock 30 2 blocked: sleep 40 2 memcpy 30 2 running 120
  2 blocked: join 100 2 blocked: lock 30 2 blocked: sleep 40 2 memcpy 30 2 running 120
