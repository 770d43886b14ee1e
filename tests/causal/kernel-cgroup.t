  $ . "$TESTDIR/env.sh"; export ENGINE=kernel
  $ need_kernel_engine
  $ root=$(findmnt -n -o TARGET -t cgroup2 | head -n 1); group=$root/lever-test-$$
  $ [ "$root" ] && mkdir "$group" || skip 'no cgroup of version 2 can be made'
  $ compile cc -O2 -g "$TESTDIR/programs/busy.c" -o busy ${SANITIZED:+-fsanitize=$SANITIZED}

A cgroup, with all that lies below it. Processes above it, beside it and outside take no part, though they run the
same code.

  $ mkdir -p $group/{chosen/middle/bottom,sibling}
  $ start() { cp busy $1; sh -c "echo \$\$ >$group/$2/cgroup.procs; exec ./$1 60" & pids+=" $!"; }
  $ ./busy 60 & pids=$!
  $ start above .; start beside sibling; start inside chosen; start below chosen/middle/bottom
  $ causal --experiment-time 5ms --cgroup $group/chosen --progress clear --duration 2s
  $ targets 'select(.kind == "process").process' | sort -u; targets .process | grep -vxE 'inside|below|several'
  below
  inside
  [1]
  $ kill $pids; wait 2>/dev/null; find $group -depth -type d -delete
