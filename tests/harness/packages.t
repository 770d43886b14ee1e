Not for sanitized builds: it runs none of lever's code.

What `./dev test` asks for on a new machine. These stand-ins have nothing installed, and stop it at the request.
Their apt-cache, like the real one, has much more to print after the line that answers the question.

  $ unset MINIMAL; mkdir bin; PATH=$PWD/bin:$PATH
  $ program() { printf '#!/bin/sh\n%s\n' "$2" > bin/$1; chmod +x bin/$1; }
  $ program dpkg-query 'exit 1'; program sudo 'exec "$@"'
  $ program apt-cache '[ "$2" != "$ABSENT" ] || exit 100; echo "Package: $2"; seq 100000'
  $ program apt-get "[ \$1 = update ] || { printf '%s\n' \"\$@\" > '$PWD/asked'; exit 1; }"
  $ asked() { rm -f asked; "$SOURCE/dev" test > /dev/null; grep -x -e chromium -e clang-19 -e mpich -e redis-tools asked | sort | xargs; }
  $ asked
  chromium clang-19 mpich redis-tools

A package that only some releases have is left out where it is absent, and not in silence.

  $ ABSENT=chromium asked
  dev: this release has no chromium; going on without it
  clang-19 mpich redis-tools
