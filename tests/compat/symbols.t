Not for sanitized builds: their debug information has no types.

  $ . "$SOURCE/tests/need.sh"; need abidiff abidw
  $ [[ $(readelf -S "$BUILD/lib/liblever.so") == *debug_info* ]] || skip 'liblever.so was built without debug information'

liblever.so exports what it always has, with the same types and versions.

  $ "$TESTDIR/guard.sh" check symbols

The guard notices a function that is gone, and a public struct whose layout has changed.

  $ guard() { sed "$1" "$TESTDIR/liblever.abi" > liblever.abi; STORE=. "$TESTDIR/guard.sh" update symbols > report; }
  $ guard 's/lever_mark_at/lever_mark_once/g' || grep -c '\[D\].*lever_mark_once' report
  1
  $ guard "/class-decl name='lever_site'/s/size-in-bits='[0-9]*'/size-in-bits='8'/" || grep -m 1 -o 'type size changed from 8' report
  type size changed from 8
