Not for sanitized builds: the tests with no browser cover all of lever's own code.

  $ . "$TESTDIR/env.sh"
  $ need_browser; need clang git

The pages of a real causal profile, a comparison and a real build, in a browser. The compared times
are made up, so that the verdicts hold on a busy machine: each zone runs 20 times, for its
microseconds plus the number of the run.

  $ zones() { jq -n --argjson run "$run" "$1"' | to_entries | [keys[] as $tid | .[$tid] as $zone | range(20) |
  >   {ph: "X", pid: 1, tid: $tid, name: $zone.key, ts: (. * 10000), dur: ($zone.value + $run)}]'; }
  $ for run in 1 2 3; do mkdir -p before after
  >   zones '{outer: 100, gone: 300, same: 50}' > before/$run.json
  >   zones '{outer: 5000, fresh: 300, same: 50}' > after/$run.json
  > done
  $ cp "$SOURCE/tests/causal/programs/busy.c" .; compile cc -O2 -g busy.c -o busy
  $ for target in '--fixed-function outer' "--fixed-line $(line_of call busy.c)"; do
  >   lever causal run --engine user --experiment-time 5ms $target --fixed-speedup 50 -- ./busy 0.8 2>/dev/null
  > done
  $ build_project
  $ report after profile.coz --baseline before -o run.html 2>/dev/null
  $ report project/build/lever -o build.html
  $ report project/build/lever profile.coz -o all.html 2>/dev/null
  $ in_browsers analyses.js
  a regression comes first, and leads to its row
  regressions, improvements and noise are apart, as lever diff judges them
  each curve has its target's points, shape and line, on shared axes
  each target stands at its share and its gain, and leads to its curve
  the include to remove is named, with its line and its saving
  the build's timeline has its critical path
  headers sort and filter, and show the chain that includes them
  the build's changes are those of lever build diff
  on a phone, every view fits
