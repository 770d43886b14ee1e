A program that is sampled from outside behaves as it does without lever: on tiny stacks, with signal stacks and
flags of its own, under seccomp filters, and with ThreadSanitizer.

  $ . "$TESTDIR/env.sh"; need_outside_sampler
  $ hazards sample

Nothing is loaded into it, and its descriptors are its own. So is its environment, but for where to record zones.

  $ unharmed sample sh -c 'env | grep -v -e ^_= -e ^LEVER_RECORDING= | sort; ls /proc/self/fd; grep -c liblever- /proc/self/maps; true'

It is sampled even where it may make no system call.

  $ build hazards; sample ./hazards sandbox
  done
  $ within 20 100000 "$(cpu_ms 'main;sandbox;spin$')" 'ms in the sandbox'; warnings seccomp
  0 0
