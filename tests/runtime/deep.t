  $ . "$TESTDIR/../env.sh"

An end that comes too late, and a LEVER_END() without its beginning, close no other zone at any depth. So
"step" is within "intact", and both mistakes are counted.

  $ for levels in 62 63 64 4094 4095 8191 20000; do
  >   LEVER_OUTPUT=t.lever scenario deep-misuse $levels
  >   lever sql --format csv t.lever "select depth - $levels, (select count(*) from slices where unfinished)
  >     from slices where name = 'step'" 2>said | tail -n 1
  >   grep -o 'ignored [0-9]* zone ends' said
  > done | paste - - | uniq -c
        7 1,0\tignored 2 zone ends (esc)
