  $ . "$TESTDIR/env.sh"
  $ need gcc

A trace with GPU work, ticks or ranks gets those tables too, and no other does.

  $ record_devices
  $ kinds() { report "$@" 2>/dev/null && part report | jq -r '[.sections[].id] | join(" ")'; }
  $ kinds slow.lever; kinds ticks.lever; kinds job.lever; kinds slow.lever ticks.lever fixed.lever
  gpu trace
  kernel trace
  trace
  gpu gpu2 kernel trace
  $ kinds job.lever >/dev/null; answers | head -n 1 | grep -o 'Rank [0-9]* is late from [a-z]*'
  Rank 1 is late from solve
  $ text=$(lever kernel ticks.lever --format json 2>/dev/null | jq -r '.tables.findings[0].text')
  $ kinds ticks.lever --no-source >/dev/null; answers | grep -qF "; $text." && part kernel/findings.csv | grep -qF "$text"

Each table is what its command line prints.

  $ same_tables ticks.lever job.lever slow.lever
  $ same_tables fixed.lever --baseline slow.lever

With a baseline, the bytes are compared too. A time range does not reach these tables, and says so.

  $ kinds fixed.lever --baseline slow.lever; part gpu/changes.csv | cut -d, -f1-5 | grep h2d > uploads
  changes gpu trace
  $ lever gpu fixed.lever --baseline slow.lever --format csv | cut -d, -f1-5 | grep h2d | cmp - uploads
  $ report slow.lever --until 1s 2>&1 | grep -v hashing
  lever: warning: --from, --until and --thread do not apply to the GPU's tables, which are of the whole trace

A trace without GPU work, beside one with some, is no cause for a warning.

  $ echo '[{"ph":"X","name":"a","ts":0,"dur":1}]' > plain.json; report slow.lever plain.json 2>log
  $ grep -v hashing log
  [1]
