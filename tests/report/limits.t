Not for sanitized builds: it is too slow there.

  $ . "$TESTDIR/env.sh"

Past their limits, counters are merged and flows are thinned.

  $ awk 'BEGIN { for (i = 0; i < 210000; i++) printf "{\"ph\":\"C\",\"name\":\"c\",\"ts\":%d,\"args\":{\"v\":1}}\n" \
  >   "{\"ph\":\"s\",\"id\":%d,\"ts\":%d}\n{\"ph\":\"f\",\"bp\":\"e\",\"id\":%d,\"ts\":%d}\n", i, i, i, i, i + 1
  >   print "{\"ph\":\"X\",\"name\":\"z\",\"ts\":0,\"dur\":300000}" }' > busy.json
  $ report busy.json; part trace/index | jq -c '[.samples, .sampleGrain, .counters[].samples, .allFlows, .flows]'
  [210000,2048,102539,210000,105000]

The longest slices keep their args. Here each has a megabyte.

  $ for i in $(seq 20); do printf '{"ph":"X","name":"z","ts":%d,"dur":%d,"args":{"n":%d,"pad":"%01000000d"}}\n' $((i * 100)) $i $i 0; done | report -
  $ part trace/index | jq .argsDropped; part trace/args | cut -d'"' -f4 | paste -sd' '
  8
  9 10 11 12 13 14 15 16 17 18 19 20
