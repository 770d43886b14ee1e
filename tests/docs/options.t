Not for sanitized builds: it is about the manual.

  $ . "$SOURCE/tests/env.sh"

Commands within a sentence or a table cannot be run, but their words can be checked: each has to name a
command, and only options that it takes.

  $ scratch=.; . "$TESTDIR/../compat/facts.sh"; options > known
  $ unknown() {
  >   for page; do tr '\n' ' ' < "$page" | sed 's/```/\n/g' | sed -n '1~2p' | grep -o '`[^`]*`' | tr -d '`' | sed "s|^|${page##*/} |"; done |
  >   awk 'NR == FNR { known[$1]; known[$1 " " $2]; known[$1 " " $2 " " $3]; if ($2 ~ /^[a-z]/) group[$1]; if ($(NF - 1) == "is") { $(NF - 2) = $NF; NF -= 2; known[$0] }; next }
  >     $2 == "lever" && $3 ~ /^[a-z]/ {
  >       first = $3 in group && $4 ~ /^[a-z]/ ? 5 : 4; command = first == 5 ? $3 " " $4 : $3
  >       if (!(command in known)) print $1 ": lever " command
  >       for (i = first; i <= NF && $i != "--"; i++)
  >         if ($i ~ /^-./ && $i != "--help" && !(command " " $i in known)) print $1 ": lever " command " " $i
  >     }' known -
  > }
  $ unknown "$SOURCE"/README.md "$SOURCE"/docs/*.md
  $ echo 'Use `lever sumary`, `lever build run --nope -- make -j8` or `lever export -o x`.' > wrong.md; unknown wrong.md
  wrong.md: lever sumary
  wrong.md: lever build run --nope

Each script in pages/ belongs to a page whose commands are run. If it did not, a test would have gone
with the page's old name, or with its last `sh` block.

  $ for script in "$TESTDIR"/pages/*.sh; do
  >   page=$(basename "$script" .sh).md; [ $page = README.md ] || page=docs/$page
  >   grep -q '^ *```sh$' "$SOURCE/$page" || echo "$page has no commands"
  > done
