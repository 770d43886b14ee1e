Not for sanitized builds: it runs none of lever's code.

What `./dev test` asks for on a new machine. These stand-ins have nothing installed, and stop it at the request.
Their apt-cache, like the real one, has many more names than are asked for.

  $ unset MINIMAL; mkdir bin; PATH=$PWD/bin:$PATH
  $ program() { printf '#!/bin/sh\n%s\n' "$2" > bin/$1; chmod +x bin/$1; }
  $ program dpkg-query 'exit 1'; program sudo 'exec "$@"'
  $ (. "$SOURCE/packaging/packages.sh"; printf '%s\n' "${for_test[@]}"; seq 10000) > names
  $ program apt-cache "grep -vx -e \"\$ABSENT\" '$PWD/names'"
  $ program apt-get "[ \$1 = install ] || { echo Packages; exit; }; printf '%s\n' \"\$@\" > '$PWD/asked'; exit 1"
  $ asked() { rm -f asked; "$SOURCE/dev" test > /dev/null; grep -x -e chromium -e clang-19 -e mpich -e redis-tools asked | sort | xargs; }
  $ asked
  chromium clang-19 mpich redis-tools

A package that only some releases have is left out where it is absent, and not in silence.

  $ ABSENT=chromium asked
  dev: this release has no chromium; going on without it
  clang-19 mpich redis-tools

One that a release has under another name is asked for by that.

  $ echo libtcmalloc-minimal4t64 >> names; ABSENT=libtcmalloc-minimal4 asked > /dev/null; grep tcmalloc asked
  libtcmalloc-minimal4t64
