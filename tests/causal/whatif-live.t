Not for sanitized builds: it preloads agents.

  $ . "$SOURCE/tests/env.sh"
  $ need jq

In each round, one thread works for 4 ms in `target`, and then meets one that has worked for 2.4 ms. So the target
comes first, on a loaded machine too.

  $ lever profile --engine user -o t.lever -- workload barrier-capped 0.6 >/dev/null 2>log
  $ lever whatif t.lever --progress round --format json 2>log | jq -r '.tables.targets[0] | [.function, .metric] | join(" ")'
  target throughput

Halving it gains 40% on cores of equal speed. Those of a virtual machine may differ by a third, so the gain is set against
what the two threads' times in this very recording allow.

  $ lever sql --format csv t.lever 'select sum(dur_ns) from samples group by track order by 1 desc limit 2' 2>log |
  >     tail -n 2 | xargs >times && read -r slow fast <times
  $ lever whatif t.lever --progress round --function target --speedup 50 --format json 2>log |
  >     jq "(1 - ([0.5, $fast / $slow] | max)) as \$due | .tables.curves[0].gain | if (. - \$due | fabs) < 0.12 then true else [., \$due] end"
  true

`--check` tries a target live, and gives both answers.

  $ lever whatif t.lever --progress round --function target --speedup 50 --format json --check -- \
  >     workload barrier-capped 1.2 >check.json 2>log
  $ jq -r '.tables.curves[] | [.target, .progress, .speedup, .method] | join(" ")' check.json
  target round 0.5 replay
  target round 0.5 experiment
  $ jq -c '.tables.check[] | [.target, (.replay_gain, .experiment_gain | type)]' check.json
  ["target","number","number"]
  $ lever whatif t.lever --check 2>&1 | head -n 1
  lever: --check needs the command that was recorded, after --

With `--replay`, experiments leave out the other thread's code, which cannot lead.

  $ lever causal run --engine user --replay t.lever -q -- workload barrier-capped 1.5 >/dev/null 2>log
  $ lever causal report --format json 2>log | jq '[.tables.targets[].target] | length > 0 and all(test("other|rival") | not)'
  true

A loop that spins on a flag is a wait for the thread that sets it, and is no fix itself.

  $ lever profile --engine user -o t.lever -- spinner 2>log
  $ lever whatif t.lever --format json 2>log |
  >     jq -c '.tables.targets | [(.[0] | .function // .target, .gain > 0.3), any(.[]; .target == "await_flag" and .gain > 0.1)]'
  ["work",true,false]
