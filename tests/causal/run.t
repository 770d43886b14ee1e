  $ . "$TESTDIR/env.sh"; cp "$TESTDIR/programs/busy.c" .
  $ compile cc -O2 -g busy.c -o busy ${SANITIZED:+-fsanitize=$SANITIZED}
  $ quick='--experiment-time 5ms'

Each record has Coz's keys first, and each target has baselines of its own, as Coz's viewer needs.
Runs add up.

  $ lever causal run --engine user $quick --fixed-zone step --fixed-speedup 40 -- ./busy 0.8
  lever: added * experiments on 1 target to profile.coz (user engine, sampled by *) (glob)
  lever: next: lever causal report profile.coz
  $ cut -f1-5 profile.coz | sed -E 's/=[0-9]+(\t|$)/=N\1/g' | sort -u | tr '\t' ' '
  experiment selected=step speedup=0.00 duration=N selected-samples=N
  experiment selected=step speedup=0.40 duration=N selected-samples=N
  runtime time=N count=N cpu=N undisturbed=N
  samples location=step count=N cpu=N undisturbed=N
  startup time=N engine=user build=N run=N
  throughput-point name=round delta=N
  $ lever causal run --engine user $quick --fixed-function outer --runs 2 -- ./busy 0.6 2>/dev/null
  $ grep ^startup profile.coz | cut -f5 | sort -u | wc -l; targets '"\(.kind) \(.target) \(.text)"' | sort
  2
  function outer __attribute__((noinline)) void outer(void)
  zone step null

JSON Lines. A zone can be the measure of progress, and gives throughput and latency.

  $ causal $quick -o p.jsonl --progress-zone step --fixed-line $(line_of call busy.c) -- ./busy 0.8
  $ jq -r 'select(.name) | "\(.type) \(.name)"' p.jsonl | sort -u
  latency-point step
  throughput-point round
  throughput-point step
  $ lever causal report --format csv p.jsonl 2>/dev/null | cut -d, -f2,9 | sort -u
  progress,metric
  round,throughput
  step (latency),latency
  step,throughput

--duration ends a server, and what it started. That is no failure; the program's own status is kept.

  $ causal $quick --duration 0.8 -- sh -c './busy 600 & echo $! >pid; wait'; cat /proc/$(cat pid)/stat 2>/dev/null | grep -v ') Z'
  [1]
  $ causal $quick -- sh -c './busy 0.8; exit 3'
  [3]

A run that gives nothing says why, fails, and leaves no file.

  $ causal -- sleep 0.05
  lever: no experiments: no progress point was reached; add LEVER_PROGRESS("name") where a unit of work ends, name one with --progress or --progress-zone, or use --end-to-end --runs 20
  [1]
  $ test -e profile.coz
  [1]
  $ causal -- ./busy 0.01
  lever: no experiments: the run was too short, with * (glob)
  [1]
  $ causal --progress-zone setp --fixed-zone setp -- ./busy 0.6
  lever: --fixed-zone: no sample landed in a zone named 'setp'; 'lever record' and 'lever summary' show which zones there are
  [1]
  $ causal --fixed-function nothing -- ./busy 0.6
  lever: --fixed-function: no sample landed in a function named 'nothing'; * (glob)
  [1]
  $ causal --fixed-line nowhere.c:3 -- ./busy 0.6
  lever: --fixed-line: no code that ran comes from a file that ends in 'nowhere.c'; check the name, and that it was compiled with -g
  [1]
  $ causal --fixed-line busy.c:17 -- ./busy 600
  lever: --fixed-line: busy.c has no code on line 17, as compiled; the nearest is on * and * (glob)
  [2]
  $ echo 'int main(void) { return 0; }' | cc -static -xc - -o still; causal -- ./still
  lever: warning: ./still is statically linked, so only programs that it starts can be profiled
  lever: no experiments: ./still is statically linked, so lever's agent cannot be loaded into it; * (glob)
  [1]

Another file is never added to.

  $ lever causal run -o busy.c -- true; cmp busy.c "$TESTDIR/programs/busy.c"
  lever: busy.c: there is a file there that is no plain causal profile, so it cannot be added to; choose another with -o
  $ lever causal run -o no/where -- true
  lever: cannot write to no/where: No such file or directory; choose another place with -o
  [1]
  $ for flags in '--fixed-speedup 101' '--fixed-line x' '--runs 0' '--duration soon' '--fixed-zone a --fixed-function b'; do
  >   lever causal run $flags -- true; [ $? = 2 ] || echo wrong status
  > done
  lever: --fixed-speedup: '101' is not a percentage from 0 to 100
  lever: --fixed-line: 'x' is not FILE:LINE, such as main.c:42
  lever: --runs: there has to be at least 1
  lever: --duration: 'soon' is not a time above 0, such as 30s
  lever: only one target can be fixed; repeated runs add to one profile

Samples make an ordinary trace.

  $ lever record --sample -- sh -c './busy 0.6; true' 2>&1 | grep -v -e 'is in no sample' -e 'with no caller' -e 'libc.so.6, which is stripped'
  lever: recorded * samples and * zones on * in trace.lever (*) (glob)
  lever: next: lever summary trace.lever
  $ lever summary --format json trace.lever 2>log | jq -r '.tables.functions | map({(.name): .}) | add | (.outer.total_samples + .clear.total_samples) as $both |
  >   .main.total_samples >= $both, $both > 5, (.main.file | endswith("busy.c")), has("step")'
  true
  true
  true
  false
  $ LEVER_SAMPLER=timer lever record --sample -- ./still 2>record.log
  [1]
  $ grep -v 'is in no sample' record.log
  lever: warning: no samples: ./still is statically linked, * (glob)
  lever: recorded no samples in trace.lever
