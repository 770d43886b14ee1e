  $ . "$TESTDIR/../env.sh"; . "$TESTDIR/env.sh"
  $ need_open_mpi
  $ under='lever record --mpi -o job.lever --'
  $ unmeasured() { lever summary "$1" 2>&1 | grep -c 'clocks were not measured'; }

A rank that is not under lever gets no message from those that are, even if it receives with any tag.

  $ LEVER_MPI_SYNC=1 two_commands 1 'ranks any' 2 "$under ranks any" 2>/dev/null
  3 ranks done
  $ rm -r job.lever; LEVER_MPI_SYNC=1 two_commands 2 "$under ranks any" 1 'ranks any' 2>/dev/null
  3 ranks done
  $ unmeasured job.lever; ls -A job.lever
  1
  rank-0.lever
  rank-1.lever

The notices that a killed job left do not mislead the next, which removes them.

  $ for subject in -1 -2 1; do ln -s 0.3.1234 job.lever/.lever-roll-call.$subject; done
  $ LEVER_MPI_SYNC=100 job 3 -o job.lever -- ranks any
  3 ranks done
  $ unmeasured job.lever; ls -A job.lever | xargs
  0
  rank-0.lever rank-1.lever rank-2.lever

Ranks that do not share the folder find each other too.

  $ LEVER_MPI_SYNC=100 two_commands 2 'lever record --mpi -o here.lever -- ranks any' \
  >   1 'lever record --mpi -o there.lever -- ranks any' 2>&1 | grep -v '^lever: '
  3 ranks done
  $ mv there.lever/* here.lever; unmeasured here.lever; table ranks .rank here.lever | xargs
  0
  0 1 2

A file that is no trace does not make way for the folder.

  $ echo mine > notes; job 2 -o notes -- ranks any; cat notes*
  lever: cannot record to notes: it is another kind of file, which lever will not replace; choose another place with -o
  mine
