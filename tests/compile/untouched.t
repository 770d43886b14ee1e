  $ . "$TESTDIR/../env.sh"; . "$TESTDIR/builds.sh"
  $ need gcc cmake ninja git

A project with a preset, a built folder, a submodule that is checked out, and one that never was.

  $ export TMPDIR=$PWD/tmp GIT_CONFIG_GLOBAL=/dev/null CC=gcc; mkdir tmp; (tiny sub); tiny p
  $ git -c protocol.file.allow=always submodule --quiet add ../sub sub; echo '#include "sub/h.h"' >> a.c
  $ printf '[submodule "opt"]\n\tpath = opt\n\turl = %s/absent.git\n' "$PWD" >> .gitmodules; mkdir opt
  $ git update-index --add --cacheinfo 160000,1111111111111111111111111111111111111111,opt
  $ echo 'add_compile_definitions(MINE)' > mine.cmake; echo out > .gitignore
  $ cat > CMakePresets.json <<'END'
  > {"version": 3, "configurePresets": [{"name": "dev", "generator": "Ninja", "binaryDir": "${sourceDir}/out",
  >  "cacheVariables": {"CMAKE_PROJECT_INCLUDE": "${sourceDir}/mine.cmake", "CMAKE_RUNTIME_OUTPUT_DIRECTORY": "${sourceDir}/out/bin"}}]}
  > END
  $ commit; flags() { jq -r '.arguments[] | select(. == "-DMINE")' out/compile_time/*raw_traces/l/a_c.unit | xargs; }

The preset's own include is read, though no cache has it yet.

  $ traced --preset dev; flags; ls -A out
  -DMINE
  compile_time

Every kind of run leaves each file as it was, git's included, with its time. Only compile_time is written.

  $ cmake --preset dev > /dev/null && ninja -C out > /dev/null
  $ state() { find . -name compile_time -prune -o -type f -printf '%p %T@\n' -exec cksum {} + | sort; }
  $ state > ../before; grep -c -e '^./out/bin/app ' -e '^./.git/config ' ../before
  2
  $ for options in '--preset dev --target l' '--preset dev --skip-configure' '--preset dev --headers h.h' '-B out' \
  >   '-B out -- gcc -c a.c -o out/compile_time/a.o'; do traced $options; state | diff ../before -; done
  $ traced --preset dev --try-budget 100000; lever build whatif out --try 1 --unity l | grep -c ' yes '
  1
  $ lever build whatif out --try 1 --remove-include m.c:h.h | grep -c ' no '; state | diff ../before -
  1
  $ traced --preset dev --baseline-ref main; state | diff ../before -; flags; ls -A ../tmp
  -DMINE -DMINE

A killed run's checkout is forgotten even if its folder has gone.

  $ git worktree add -q --detach ../lever-baseline-x/baseline; rm -r ../lever-baseline-x
  $ traced -B out --baseline-ref main -- gcc -c a.c; git worktree list | wc -l
  1
