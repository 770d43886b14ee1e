Not for sanitized builds: it compiles its programs without a sanitizer.

  $ . "$TESTDIR/env.sh"; need dwp objcopy; cp "$TESTDIR/programs/app.c" .
  $ unset DEBUGINFOD_URLS; export DEBUGINFOD_CACHE_PATH=$PWD/cache
  $ has_inlined() { hot | grep -q -x inlined; }

Debug information that an old elfutils cannot read gets a warning, whose remedy works.

  $ gcc -O2 -g app.c -Wl,--compress-debug-sections=zstd -o app && sample ./app 2>warning
  $ has_inlined || $(sed -n "s/.*in zstd; run '\([^']*\)'.*/\1/p" warning)
  $ sample ./app; has_inlined

  $ gcc -O2 -gdwarf-4 -gsplit-dwarf -c app.c && gcc app.o -o app && dwp -e app && mv app.dwo away.dwo
  $ sample ./app 2>warning; has_inlined || grep -q 'cannot read them from app.dwp; keep the .dwo files' warning
  $ rm app.dwp; sample ./app
  lever: warning: */app has no inlined functions, as its split debug information, such as app.dwo, is missing or of another build; put the .dwo files back, or compile without -gsplit-dwarf (glob)
  $ mv away.dwo app.dwo; sample ./app; has_inlined

So does a stripped file in which much time is spent.

  $ gcc -O2 -g app.c -o app && objcopy --only-keep-debug app kept && strip app && sample ./app
  lever: warning: *% of the samples are in unnamed functions of */app, which is stripped; build it with -g and without -s or strip, or set DEBUGINFOD_URLS to a server that has its symbols (glob)

A debuginfod server is asked, if the user has named one. Here it is a folder.

  $ export DEBUGINFOD_URLS=file://$PWD/server; sample ./app
  lever: warning: *; the servers in DEBUGINFOD_URLS did not have its symbols (glob)
  $ folder=server/buildid/$(readelf -n app | awk '/Build ID/ { print $3 }')
  $ mkdir -p "$folder" && mv kept "$folder/debuginfo" && rm -rf cache
  $ sample ./app; has_inlined

The program's own environment is as it was.

  $ sample env | grep ^DEBUGINFOD | cut -d= -f1 | sort
  DEBUGINFOD_CACHE_PATH
  DEBUGINFOD_URLS
