Not for sanitized builds: it preloads agents.

  $ . "$SOURCE/tests/env.sh"
  $ need jq

In each round, one thread works for 4 ms in `target`, and then meets one that has worked for 2.4 ms. So the target
comes first, on a loaded machine too.

  $ lever profile --engine user -o t.lever -- workload barrier-capped 0.6 >/dev/null 2>log
  $ lever whatif t.lever --progress round --format json 2>log | jq -r '.tables.targets[0] | [.function, .metric] | join(" ")'
  target throughput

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
