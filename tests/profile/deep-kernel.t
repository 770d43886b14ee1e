Not for sanitized builds: it compiles its programs without a sanitizer.

The kernel engine finds a target at the far end of a deep stack, and speeds it up.

  $ . "$TESTDIR/env.sh"; need_kernel_engine; ENGINE=kernel
  $ found direct 300; grep -q '^experiment.*delay=[1-9]' profile.coz
  $ found direct 100000; found mutual 20000

Of a stack with too many different functions it keeps both ends, and says so.

  $ found distinct 0; grep -c 'stacks were too deep to keep whole' causal.out
  1
