  $ . "$TESTDIR/../env.sh"
  $ compare() { lever compare --profiles 0 "$@"; }

It runs both until the answer is clear, and the gate obeys that.

  $ compare 'two_versions 0 0 0' 'two_versions 30 0 0' --fail-over 20 --format csv 2>log | cut -d, -f1,7 | grep -v wall
  name,verdict
  cpu,worse
  $ grep -c '^lever: worse by more than 20%' log
  1

After the warm-up, each pair of rounds has both orders. --prepare comes before every run. Commands have no
input, and their output is dropped. Too few rounds give no verdict, and cannot pass a gate.

  $ echo input | compare --runs 4 --warmup 2 --prepare 'printf . >> order' --fail-over 5 \
  >   'cat >> order; printf A >> order; echo noise' 'printf B >> order; echo noise >&2' 2>log | head -n 1
  No verdict on the program: there are too few runs.
  $ grep -cE '^\.A\.B\.A\.B(\.A\.B\.B\.A|\.B\.A\.A\.B){2}$' order
  1
  $ grep -v 'may be noise' log
  lever: warning: stopped at the limit of --runs, before both times were clear
  lever: --fail-over cannot vouch for so few runs
  $ cut -d, -f1 comparison/runs.csv | tail -n +2 | tr -d '\n' | sed 's/baseline/.A/g; s/current/.B/g' | grep -cFf - order
  1

A command that fails is an error, with its last words. The earlier comparison is then kept.

  $ compare true 'echo no such table >&2; exit 3'
  lever: the current command (echo no such table >&2; exit 3) exited with status 3: no such table
  [1]
  $ compare -o fresh ./missing true 2>&1 | cut -d: -f1,2; ls -d fresh comparison/runs.csv 2>/dev/null
  lever: the baseline command (./missing) exited with status 127
  comparison/runs.csv
  [2]
  $ compare ./old input ./new input
  lever: give two commands, each in quotes: lever compare './old input' './new input'
  [2]
  $ mkdir mine; echo notes > mine/runs.csv; compare -o mine true true
  lever: mine: it holds runs.csv, and is no earlier comparison; choose another folder with -o
  [1]

--duration ends a command that hangs.

  $ compare --duration 100ms true 'sleep 100'
  lever: stopped at the limit of --duration, before both commands had been timed
  [1]

An interruption gives what is known. Here the fourth run of the current side signals lever, in the third round.

  $ compare --format csv true 'echo >> count; [ $(wc -l < count) -lt 4 ] || kill -TERM $PPID' > out
  lever: warning: stopped at your request, before both times were clear
  [130]
  $ cut -d, -f1,7,9 out
  name,verdict,baseline_runs
  wall,noise,2
  cpu,noise,2

`lever diff` judges the program by the timings that lie beside the two sides, whichever way round they are
given. These rounds drift from 100 to 195 ms, and the current side takes 9% to 11% longer in each.

  $ mkdir -p timed/baseline timed/current
  $ echo '[{"ph":"X","name":"work","ts":0,"dur":5}]' | tee timed/baseline/1.json > timed/current/1.json
  $ rounds() { awk -v percent="$1" 'BEGIN { print "side,wall_ns,cpu_ns"; for (i = 0; i < 20; i++) {
  >   a = (100 + 5 * i) * 1e6; b = a * (100 + percent + (i % 2 ? 1 : -1)) / 100
  >   printf "baseline,%d,%d\ncurrent,%d,%d\n", a, a, b, b } }' > timed/runs.csv; }
  $ rounds 10; lever diff timed/baseline timed/current | head -n 1; lever diff timed/current timed/baseline | head -n 1
  The program got slower: wall time +10.0%, CPU time +10.0%.
  The program got faster: wall time -9.1%, CPU time -9.1%.
  $ rounds 0; lever diff timed/baseline timed/current | head -n 1
  The program shows no change: no difference larger than 1.4% in wall time or 1.4% in CPU time.

A few very slow runs are no part of the verdict, but are not hidden.

  $ printf 'baseline,100,100\ncurrent,3000000000,100\n' >> timed/runs.csv; lever diff timed/baseline timed/current > /dev/null
  lever: warning: a few runs took far longer than the typical one; with them, the mean wall time changed by +102%
  $ echo current,5 >> timed/runs.csv; lever diff timed/baseline timed/current 2>&1 | sed 's|/.*/||'
  lever: runs.csv: round 22 is not one run of each side; remove the file to compare the traces alone
