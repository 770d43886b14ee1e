  $ . "$TESTDIR/../env.sh"

A causal profile reads the same however it was saved: with other line ends or a byte order mark, and its
JSON as an array or laid out.

  $ cp "$SOURCE/tests/compat/samples/user.coz" plain.coz
  $ jq -Rc 'split("\t") | { type: .[0] } + (.[1:] | map(capture("(?<key>[^=]*)=(?<value>.*)")) | from_entries)' plain.coz > plain.jsonl
  $ curves() { lever causal report --format json "$1" 2>/dev/null | jq -c .tables; }
  $ curves plain.coz > expected; jq '.curves | length > 0' expected
  true
  $ for file in plain.coz plain.jsonl; do
  >   for save in cat 'sed s/$/\r/' 'tr \n \r' 'sed 1s/^/\xef\xbb\xbf/'; do $save < $file > saved; curves saved | cmp - expected && echo same; done
  > done | uniq -c
        8 same
  $ for options in -s -sc -S; do jq $options . plain.jsonl > saved; curves saved | cmp - expected && echo same; done | uniq -c
        3 same

The report knows such a file too.

  $ jq -s . plain.jsonl > array.json; lever report array.json -o array.html 2>/dev/null
