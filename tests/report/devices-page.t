Not for sanitized builds: the tests with no browser cover all of lever's own code.

  $ . "$TESTDIR/env.sh"
  $ need_browser; need gcc

The pages of real recordings of OpenACC, of kernels and of an MPI job, in a browser.

  $ record_devices
  $ report slow.lever ticks.lever -o devices.html 2>/dev/null
  $ report job.lever -o job.html
  $ if has_open_mpi; then job 4 -o crowd.lever -- ranks crowd 0 4 >/dev/null; else simulate_job crowd.lever 4 10 slow=1 slow_ranks=3 every=1; fi
  $ report crowd.lever -o crowd.html
  $ report slow.lever ticks.lever job.lever -o all.html 2>/dev/null
  $ in_browsers devices.js
  a wasted transfer is on the first screen, with its directive, and leads to its finding
  transfers stand against compute as lever gpu counts them
  a device's work is on the timeline, with an arrow from its call
  each region's histogram has lever kernel's bins, in ticks
  the heat map shows the lanes that enter a branch, and the keys read its cells
  its strongest cell is of the workgroup that the table calls the slowest
  the latency plot has a point for each working set
  the slow rank is named first, and each rank's work and waiting are lever summary's
  three ranks that are equally late are all named
  on a phone, every view fits
