  $ . "$TESTDIR/../env.sh"; . "$TESTDIR/env.sh"
  $ PATH=$PATH:/usr/sbin:/sbin; need_open_mpi; need ip nsenter
  $ need_namespaces --map-root-user --net --mount --pid --mount-proc --uts --time --fork

Four ranks on three hosts, each in a network and a time namespace of its own. The hosts' clocks are an
hour apart, and a preloaded library adds 123 ms more to each step, and a drift of +1000 and -600 ppm.

  $ bounded "$TESTDIR/hosts.sh" 3 -n 4 --map-by node env LD_PRELOAD="$PROGRAMS/libskew.so" \
  >   ASAN_OPTIONS="$ASAN_OPTIONS:verify_asan_link_order=0" lever record --mpi -o job.lever -- ranks truth 1 30 2>log
  4 ranks done
  $ table clocks '.rank, .host, (.offset_ns / 100000 | round / 10), (.drift_ppm / 200 | round * 200 + 0), .basis' job.lever
  0 node0 0 0 same clock
  1 node1 3600.1 1000 start and end
  2 node2 7200.2 -600 start and end
  3 node0 0 0 same clock

Every rank read the wall clock, which they do share, in each step. Those readings line up within 100 us,
unless this machine is so busy that lever itself says that they may not.

  $ doubt=$(table clocks .uncertainty_ns job.lever | sort -n | tail -n 1)
  $ off=$(misalignment job.lever); ((${off:?} < 100000 || off < doubt * 1000 + 10000)) || echo "off by $off ns"

Every message has its edge, none arrives before it was sent, and the slow rank is named.

  $ query job.lever 'select count(*), sum(to_ns < from_ns) from edges' 2>/dev/null
  240,0
  $ table causes '.rank, .host, .name' job.lever --top 1 2>/dev/null
  1 node1 solve
