Not for sanitized builds: their debug information has no types.

  $ . "$SOURCE/tests/need.sh"; need abidiff abidw
  $ [[ $(readelf -S "$BUILD/lib/liblever.so") == *debug_info* ]] || skip 'liblever.so was built without debug information'
  $ export STORE=$PWD CHANGELOG=$PWD/CHANGELOG.md
  $ guard() { "$TESTDIR/guard.sh" "$@"; }
  $ list() { printf '%s\n' '## Unreleased' '```breaks' "$@" '```' '## 0.1.0' > CHANGELOG.md; }

A break is accepted only if the changelog lists it. Here lever has lost two options, and one is listed.

  $ (cat "$TESTDIR/options.txt"; echo 'summary --lost'; echo 'summary --lost-too') | LC_ALL=C sort | tee stored > options.txt
  $ list 'summary --lost-too'; guard update options
  These options are gone or have changed, which breaks what users rely on:
  summary --lost
  [1]

A mention in the text is no listing, and nor is one under an earlier release.

  $ printf '%s\n' '## Unreleased' 'Use `summary --lost`.' 'summary --lost' '## 0.1.0' '```breaks' 'summary --lost-too' '```' > CHANGELOG.md
  $ guard check options
  These options are gone or have changed, which breaks what users rely on:
  summary --lost
  summary --lost-too
  [1]

With both listed the check passes. Only an update changes what is stored.

  $ list 'summary --lost' 'summary --lost-too'; guard check options && cmp stored options.txt
  $ guard update options && cmp options.txt "$TESTDIR/options.txt"
  Wrote */options.txt (glob)

So too for liblever's functions and types. To list one does not excuse another.

  $ sed -e 's/lever_mark_at/lever_mark_once/g' -e "/class-decl name='lever_site'/s/size-in-bits='[0-9]*'/size-in-bits='8'/" \
  >   "$TESTDIR/liblever.abi" > liblever.abi
  $ refused() { guard update symbols > report; echo "status $?"; grep -o -e '\[D\].*lever_mark_once(' -e 'size changed from 8' report | sort -u; }
  $ list 'function lever_mark_once'; refused
  status 1
  size changed from 8
  $ list 'type lever_site'; refused
  status 1
  [D] 'function * lever_mark_once( (glob)
  $ list 'function lever_mark_once' 'type lever_site'; guard update symbols
  Wrote */liblever.abi (glob)
  $ list; guard check symbols

There is no way round the changelog.

  $ guard break options 2>&1 | head -n 1
  usage: guard.sh check|update [symbols|options|columns|samples]...
