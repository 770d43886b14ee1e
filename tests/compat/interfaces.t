Not for sanitized builds: the other tests cover this code there.

Every option, every column of JSON, and what the stored sample of each format reads as.

  $ "$TESTDIR/guard.sh" check options columns samples

The guard fails for what is gone, even when asked to update; and for what is new, until then.

  $ export STORE=$PWD
  $ (cat "$TESTDIR/options.txt"; echo 'summary --lost') | LC_ALL=C sort > options.txt; "$TESTDIR/guard.sh" update options
  These options are gone or have changed, which breaks what users rely on:
  summary --lost
  [1]
  $ grep -vx 'summary --tree' "$TESTDIR/options.txt" > options.txt; "$TESTDIR/guard.sh" check options
  These options are new; to guard them too, run tests/compat/guard.sh update:
  summary --tree
  [1]
  $ "$TESTDIR/guard.sh" update options > /dev/null; cmp options.txt "$TESTDIR/options.txt"
