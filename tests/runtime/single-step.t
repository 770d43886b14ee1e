Not for sanitized builds: it counts the instructions of a zone.
Not for non-x86 builds: it steps with the trap flag.

  $ . "$TESTDIR/../env.sh"

A handler interrupts two zones at each of their instructions in turn. A trap cannot be blocked, so
the few that land while a buffer is being changed are dropped, and counted.

  $ audit() {
  >   lever summary --format json "$1" 2>/dev/null | jq -r --argjson each "$2" '
  >     (.tables.zones | map({(.name[:7]): .count}) | add) as $n
  >     | (.warnings | map(capture("dropped (?<n>[0-9]+)").n | tonumber) | add // 0) as $dropped
  >     | "steps \($n.step), named \($n["a name "]), rounds \($n.round)," +
  >       " handled \(($n.handler + $n.burst + $dropped) / ($each + 1)), most kept \($n.handler > 300)," +
  >       " unfinished \(.tables.zones | map(.unfinished) | add)"'
  > }
  $ for each in 1 20000; do
  >   LEVER_OUTPUT=out.lever scenario every-instruction $each; audit out.lever $each
  > done
  steps 601, named 600, rounds 600, handled 600, most kept true, unfinished 0
  steps 601, named 600, rounds 600, handled 600, most kept true, unfinished 0

A handler may also jump out of them. The zone around is still ended rightly, so rounds never nest.

  $ LEVER_OUTPUT=out.lever scenario every-instruction 1 jump && tree out.lever | grep round
  round x600

Or it may fork, and return in both processes. The child neither crashes nor harms its parent's events.

  $ LEVER_OUTPUT=out.lever scenario every-instruction 1 fork
  $ lever summary --by-thread --format json out.lever 2>/dev/null |
  > jq -c '.tables.threads | (.[] | select(.name == "round").pid) as $parent
  >   | map(select(.pid == $parent and (.name | test("step|round|^a name"))) | [.count, .unfinished]) | sort'
  [[600,0],[600,0],[601,0]]
