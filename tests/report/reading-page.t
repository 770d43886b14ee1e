Not for sanitized builds: the tests with no browser cover all of lever's own code.

  $ . "$TESTDIR/env.sh"
  $ need_browser; need gcc

Real recordings that are awkward to read, and a real profile that was made in a home folder.

  $ mkdir before after
  $ for run in 1 2; do record -o before/$run.lever -- sprawl 1; record -o after/$run.lever -- sprawl 2; done 2>/dev/null
  $ cp before/1.lever sprawl.lever
  $ { report sprawl.lever -o sprawl.html && report sprawl.lever -o sprawl-merged.html --max-slices 300 --top 100 &&
  >   report after --baseline before -o runs.html --top 100 --max-slices 300; } 2>/dev/null
  $ export HOME=$PWD; cp "$SOURCE/examples/cache.c" . && gcc -O1 -g -pthread "$PWD/cache.c" -o cache
  $ lever profile -o cache.lever -- ./cache 400 >/dev/null 2>profile.log
  $ lever report "$PWD/cache.lever" -o cache.html 2>/dev/null
  $ in_browsers reading.js
  a zone that never ended is not ranked as work
  a search gives n of m, goes to the longest match, and ends with Escape
  it finds threads by their names, and the selected slice's track stays in view
  the address holds zoom, selection and search, for a reload and for Back
  and a table's sort, filter and open rows, and the flame graph's zoom
  an address that was edited by hand does no harm
  the call tree's filter keeps callers, and draws few rows however far one has gone
  the flame graph says how many calls of a zone were left out
  a card's CSV has the card's rows, in its order
  where slices are merged, "the longest" is still the longest
  on a phone, a selected slice and its details are both on the screen
  and a deep name has room
  and a chart gives its values to a tap, even one beside the mark
  a total over several runs says so
  counts with commas and signed figures sort as numbers
  a profile's first screen has the replay's fixes, each once, and leads to their curves
  its caption calls hot code idle only if some is
  the critical path is in a table, and on the timeline by function
  the command under each table prints it, when pasted in a shell
  the page names no home folder, and lists the source that it quotes
