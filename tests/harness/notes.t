Not for sanitized builds: it runs none of lever's code.

The tests' own machinery: a skip is never silent, and a failure cannot hide. `try` runs its arguments as the
lines of a test, with the programs in bin/, and prints the verdict without cram's own words.

  $ . "$SOURCE/tests/env.sh"; unset CI; mkdir bin
  $ try() {
  >   printf '  %s\n' '$ . "$SOURCE/tests/env.sh"' "$@" > inner.t
  >   BUILD=$PWD "$SOURCE/tests/run-test" inner "$SOURCE/tests/run-cram" "$CRAM_PROGRAM" "$PWD/bin" inner.t > verdict
  >   echo "status $?"; sed -E '/^([.s!]|# Ran .*|)$/d' verdict
  > }
  $ program() { printf '#!/bin/sh\n%s\n' "$2" > bin/$1; chmod +x bin/$1; }

Every program that is named has to be there. Each skip is listed with its reason.

  $ try '$ need sh ls'; try '$ need sh absent ls'; try '$ skip_part "half of it"'; try '$ exit 80'
  status 0
  status 80
  Skipped: there is no absent
  status 0
  Skipped: half of it
  status 80
  Skipped: it gave no reason; use tests/need.sh
  $ cat skips
  inner: there is no absent
  inner: half of it
  inner: it gave no reason; use tests/need.sh

CI allows only the reasons on its list, for a part as for the whole.

  $ for line in 'need absent' 'skip_part "half of it"' 'skip "there is no NVIDIA GPU"'; do CI=true try "$ $line"; done
  status 1
  CI does not allow this skip: there is no absent
  status 1
  CI does not allow this skip: half of it
  status 80
  Skipped: there is no NVIDIA GPU

The guide states that list.

  $ while read -r reason; do grep -qF "\`$reason\`" "$SOURCE/docs/contributing.md" || echo "$reason"; done < "$SOURCE/tests/allowed-skips"

A guard may not follow an assertion.

  $ try '$ echo wrong' 'right' '$ true; need absent'
  status 1
  inner.t:4: a skip here would hide a failure above; move it up, or split the test

A lever that crashes or fails is noticed, though the test shows neither its status nor its errors.

  $ program lever 'kill -SEGV $$'; try '$ lever summary 2>&1 | grep nothing | sort'
  status 1
  crashed with status 139: lever summary
  $ program lever 'echo "lever: no" >&2; exit 1'; try '$ diff <(lever one 2>/dev/null) /dev/null'
  status 1
  failed unseen with status 1: lever one
  lever: no

So is a program that dies while it is recorded.

  $ program lever 'echo "lever: recorded 1 zone; the program was killed by signal 11" >&2; exit 139'
  $ try '$ record -- app 2>/dev/null | sort'
  status 1
  the program was killed: lever record -- app

And so is a sanitizer's report.

  $ echo 'int main(void) { char *p = __builtin_malloc(1); return p[1]; }' | gcc -fsanitize=address -w -xc - -o bin/overflow
  $ try '$ overflow 2>/dev/null; true' | grep -o -e '^status.*' -e 'ERROR: AddressSanitizer: heap-buffer-overflow'
  status 1
  ERROR: AddressSanitizer: heap-buffer-overflow

The kernel engine's tests skip for what a machine lacks, and for nothing else.

  $ for status in ok missing broken; do
  >   program lever "echo '{\"tables\": {\"checks\": [{\"check\": \"kernel engine\", \"status\": \"$status\", \"detail\": \"why\"}]}}'"
  >   try '$ need_kernel_engine' | grep -e ^status -e why
  > done
  status 0
  status 80
  Skipped: the kernel engine is missing: why
  status 1
  the kernel engine is broken: why
  $ program lever 'exit 1'; try '$ need_kernel_engine' | grep -e ^status -e '^the kernel'
  status 1
  the kernel engine is not in what lever doctor printed
