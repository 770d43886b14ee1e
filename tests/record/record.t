  $ . "$TESTDIR/../env.sh"

A recording ends with an account and the next command, on stderr.

  $ lever record -o "my trace.lever" -- scenario four-threads 1000 2>&1 >/dev/null
  lever: recorded 4,000 zones on 4 threads in my trace.lever (*iB) (glob)
  lever: next: lever summary 'my trace.lever'

stdin, stdout, stderr and the exit status are the program's, and options after its name are too.

  $ echo in | record sh -c 'cat; echo err >&2; exit 7' -o
  in
  err
  [7]
  $ lever record -- sh -c 'scenario steps 1; kill -TERM $$'
  lever: recorded 1 zone on 1 thread in trace.lever (* B); the program was killed by signal 15 (Terminated) (glob)
  lever: next: lever summary trace.lever
  [143]

It starts with the signal mask, ignored signals and descriptors that it would have had.

  $ state() { { "$@" grep -E '^Sig(Blk|Ign)' /proc/self/status; "$@" ls /proc/self/fd; } 2>/dev/null; }
  $ state env --ignore-signal=CHLD,HUP > alone; grep -c ^Sig alone
  2
  $ state env --ignore-signal=CHLD,HUP lever record -- > recorded; diff alone recorded

The previous trace is kept, and a command that cannot run displaces nothing.

  $ record -- scenario steps 1; record -- scenario steps 2
  $ lever record -- no-such-program
  lever: no-such-program: command not found
  [127]
  $ echo '#!/no/such/shell' > job; lever record -- ./job
  lever: ./job: cannot run it: Permission denied
  [126]
  $ counts trace.lever; counts trace.lever.old
  step,2,0
  step,1,0
  $ chmod +x job; lever record -- ./job
  lever: ./job: cannot run it: No such file or directory
  [127]
  $ counts trace.lever
  step,2,0
  $ lever record -- job
  lever: job: command not found; did you mean ./job?
  [127]

A trace with no zones says what to do.

  $ lever record -- true
  lever: recorded no zones in trace.lever
  lever: next: use 'lever profile', which needs no change to the program; or add LEVER_ZONE("name") from <lever/lever.h> and link with -llever; or compile with -finstrument-functions and use --functions
  $ record -- scenario steps 0; lever summary trace.lever
  0 zones on 0 threads over 0 ns
  lever: warning: no zones: the program has lever's library, but reached no LEVER_ZONE or LEVER_FUNCTION while recording; 'lever profile' needs none

Wrong requests are refused before the program runs.

  $ for options in '-o none/x.lever' '-o .' '-o x.json' '--keep-last 1K' '--keep-last 17G' '--depth 2' '--functions --filter ('; do
  >   lever record $options -- touch ran; echo $?
  > done
  lever: cannot record to none/x.lever: No such file or directory; choose another place with -o
  1
  lever: cannot record to .: Is a directory; choose another place with -o
  1
  lever: -o x.json: a recording is a .lever file; make a .json of it afterwards with 'lever export'
  2
  lever: --keep-last: '1K' is not a size from 64K to 16G, such as 100M
  2
  lever: --keep-last: '17G' is not a size from 64K to 16G, such as 100M
  2
  lever: --depth, --filter and --exclude choose among functions, so they need --functions; 'lever summary' can filter zones
  2
  lever: --filter: '(' is not a regular expression: missing closing parenthesis at offset 1
  2
  $ test ! -e ran

A trace that the program removes is missed.

  $ lever record -- rm trace.lever
  lever: */trace.lever: the trace is not where it was being written: No such file or directory (glob)
  [1]
