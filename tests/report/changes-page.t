Not for sanitized builds: the tests with no browser cover all of lever's own code.

  $ . "$TESTDIR/env.sh"
  $ need_browser

`lever compare` on two real versions. In the second, parse takes four times as long, fill_cache is gone, and it
sleeps. It keeps five traces a side, in place of any from before, and its advice leads to the report.

  $ mkdir -p comparison/current; echo side,wall_ns,cpu_ns > comparison/runs.csv; touch comparison/current/9.lever
  $ lever compare 'two_versions 10 15 0' 'two_versions 40 0 30' --format json > compared.json 2>log
  $ ls comparison/current | xargs; grep next log
  1.lever 2.lever 3.lever 4.lever 5.lever
  lever: next: lever report comparison/current --baseline comparison/baseline
  $ jq -r '.tables.changes[] | select(.kind == "function" and (.name == "parse" or .name == "fill_cache") or .wait == "sleep") |
  >   "\(.kind) \(.name) \(.verdict)"' compared.json | sed s/removed/better/ | sort
  function fill_cache better
  function parse worse
  wait main added
  $ lever diff comparison/baseline comparison/current --format json 2>/dev/null | jq -c .tables | cmp - <(jq -c .tables compared.json)
  $ report comparison/current --baseline comparison/baseline -o changes.html 2>/dev/null
  $ report comparison/current --baseline comparison/current -o same.html 2>/dev/null
  $ in_browsers changes.js
  the whole program is the first answer, and the first card
  each frame has its path's width, and the colour of its verdict
  a click gives both sides' times, and the address keeps the zoom
  the waits and the zones have graphs of their own
  on a phone, the changes fit
  against itself, nothing is coloured
