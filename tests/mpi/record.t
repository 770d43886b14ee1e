  $ . "$TESTDIR/../env.sh"; . "$TESTDIR/env.sh"
  $ need_open_mpi

Every way to send and receive. Each message has its own size, so an edge that joined the wrong two calls
would show: receives complete out of order, one is cancelled, and communicators are alike.

  $ job 3 -o job.lever -- ranks calls
  3 ranks done
  $ query job.lever "select group_concat(row, '; ') from (select s.name || ' ' || a.value || ' ' || r.name as row
  >   from edges join slices s on s.id = from_slice join slices r on r.id = to_slice
  >   join args a on a.slice = s.id and a.key = 'bytes'
  >   join args b on b.slice = r.id and b.key = 'bytes' and b.value = a.value order by a.value, s.id)" |
  >   sed 's/MPI_//g' | fold -s -w 100 | sed 's/ $//'
  "Send 1 Recv; Bsend 2 Recv; Ssend 3 Mprobe; Isend 4 Improbe; Ibsend 5 Test; Issend 6 Testall; Send
  7 Testany; Send 8 Testsome; Send 9 Waitany; Send 10 Waitsome; Send 11 Waitall; Send 12 Wait; Send
  13 Wait; Send 14 Wait; Send 15 Wait; Send 16 Wait; Send 17 Wait; Send 18 Wait; Send 19 Recv; Send
  20 Recv; Start 21 Wait; Startall 21 Wait; Send 30 Recv; Send 31 Recv; Send 32 Wait; Send 33 Recv;
  Sendrecv 35 Sendrecv"
  $ query job.lever 'select count(*), sum(to_ns < from_ns) from edges'
  27,0

Peers are ranks in MPI_COMM_WORLD, whatever the communicator. A call has its source line.

  $ query job.lever "select t.pid % 10, s.name, b.value, p.value, s.line > 0 from slices s join tracks t on t.id = track
  >   join args b on b.slice = s.id and b.key = 'bytes' and b.value in (32, 33, 34)
  >   join args p on p.slice = s.id and p.key = 'peer' order by 3, 1"
  0,MPI_Wait,32,2,1
  2,MPI_Send,32,0,1
  0,MPI_Send,33,2,1
  2,MPI_Recv,33,0,1
  0,MPI_Bcast,34,0,1
  1,MPI_Bcast,34,0,1
  2,MPI_Bcast,34,0,1

A collective has the bytes that this rank gives, or failing that takes, and all ranks agree on its name.

  $ query job.lever "select name, group_concat(distinct b.value), count(*) from slices s
  >   join args c on c.slice = s.id and c.key = 'collective' join args b on b.slice = s.id and b.key = 'bytes'
  >   group by c.value order by min(s.id)"
  MPI_Barrier,0,3
  MPI_Bcast,34,3
  MPI_Bcast,40,3
  MPI_Reduce,12,3
  MPI_Allreduce,4,3
  MPI_Scan,20,3
  MPI_Gather,24,3
  MPI_Gatherv,8,3
  MPI_Scatter,28,3
  MPI_Allgather,32,3
  MPI_Alltoall,36,3
  MPI_Alltoallv,24,3
  MPI_Reduce_scatter,48,3
  MPI_Iallreduce,44,3

A planted slow rank is named with its zone, however the others come to wait for it.

  $ for pattern in reduce ring halo funnel; do
  >   job 4 -o job.lever -- ranks $pattern 2 5 >/dev/null
  >   echo "$pattern: $(table causes '.rank, .name, .share > 0.5' job.lever --top 1);" \
  >     "$(table waits '.name, .kind' job.lever --top 1); $(table imbalance '.name, .max_rank' job.lever --top 1)"
  > done
  reduce: 2 solve true; MPI_Allreduce collective; solve 2
  ring: 2 solve true; MPI_Sendrecv_replace late sender; solve 2
  halo: 2 solve true; MPI_Waitall late sender; solve 2
  funnel: 2 solve true; MPI_Send late receiver; solve 2

Rank 1 is late, in a zone named for each, to calls whose waits are easy to miss. Rank 0 has by then had a
receive fail, and jumped out of an error handler; and it still sends from within MPI_Finalize.

  $ job 3 -o corners.lever -- ranks corners
  3 ranks done
  $ table causes '.rank, .name, .caused_ns > 15000' corners.lever | grep '^1 [a-z].* true' | sort
  1 after_errors true
  1 isend true
  1 shift true
  1 two_collectives true

Threads that share channels lose no edge. The job before is kept whole, though this one is smaller.

  $ job 2 -o job.lever -- ranks threads
  2 ranks done
  $ query job.lever 'select count(*), sum(to_ns < from_ns) from edges'
  2400,0
  $ echo job.lever/*; table causes '.rank, .name' job.lever.old --top 1
  job.lever/rank-0.lever job.lever/rank-1.lever
  2 solve

A rank that dies loses nothing, and is named. Nor do those that mpirun then ends.

  $ job 3 -o died.lever -- ranks die 1 2>&1 | grep 'rank 1'
  lever: rank 1 was killed by signal 9 (Killed); what it had recorded is in died.lever
  $ counts died.lever --filter 'words|solve|Allreduce' 2>warnings
  MPI_Allreduce,11,2
  last words,1,1
  solve,12,0
  $ grep -o 'ranks 0, 2: the trace ends within MPI_Allreduce' warnings
  ranks 0, 2: the trace ends within MPI_Allreduce
  $ grep 'rank 1' warnings
  lever: warning: died.lever: rank 1: killed by signal 9 (Killed) before MPI_Finalize

If some rank is not under lever, the others give up on it, and leave its collectives alone.

  $ LEVER_MPI_SYNC=1 two_commands 1 'lever record --mpi -o part.lever -- ranks calls' 2 'ranks calls' 2>/dev/null
  3 ranks done
  $ counts part.lever --filter Allreduce 2>&1 | grep -v message
  lever: warning: part.lever: no trace of ranks 1-2, of 3: never started under lever, or wrote to a folder that the hosts do not share
  lever: warning: part.lever: rank 0: not every rank is under 'lever record --mpi', so clocks were not measured; to record only some, set LEVER_MPI_SYNC=0
  MPI_Allreduce,1,0

A rank whose disk is full still runs its program, and the others' clocks are still measured.

  $ LEVER_MPI_SYNC=600 bounded mpirun -n 2 sh -c 'test $OMPI_COMM_WORLD_RANK = 0 || ulimit -S -f 0
  >   lever record --mpi -o full.lever -- sh -c "ulimit -S -f unlimited; exec ranks reduce -1 1"; true' 2>&1 |
  >   grep -v -e recorded -e next | sort
  2 ranks done
  lever: cannot record to full.lever/rank-1.lever: File too large; choose another place with -o
