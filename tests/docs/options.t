  $ [ -z "$SANITIZED" ] || exit 80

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
