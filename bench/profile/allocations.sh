#!/usr/bin/env bash
# `lever record --allocations` beside heaptrack, on three real threaded programs: how closely their
# figures agree, and what each adds to the CPU time, its own included.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
: "${ROUNDS:=3}"
# shellcheck source=bench/common.sh
. "$here/../common.sh"

cat >documents.py <<'END'
import json, threading
def work():
    kept = []
    for n in range(60):
        rows = [{"id": i, "name": f"item {i}", "tags": [str(j) for j in range(i % 9)]} for i in range(2000)]
        kept.append(json.loads(json.dumps(rows))[:300])
    done.wait()
done = threading.Barrier(2)
threads = [threading.Thread(target=work) for _ in range(2)]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
END
cat >index.sql <<'END'
pragma threads = 2;
pragma temp_store = memory;
create table items as select value as id, printf('%x-%d', value * 2654435761 % 1000003, value) as name
	from generate_series(1, 400000);
create index by_name on items(name);
select count(distinct upper(name) || lower(name)) from items;
END
for i in $(seq 12); do
	echo '#include <bits/stdc++.h>' >"unit$i.cpp"
	echo "{\"directory\": \"$PWD\", \"file\": \"unit$i.cpp\", \"command\": \"clang++ -std=c++20 -c unit$i.cpp\"}"
done | jq -s . >units.json

export PYTHONMALLOC=malloc PYTHONHASHSEED=0
names=('Python, two threads of JSON' 'SQLite, sorting on two threads' 'clang-scan-deps, on two threads')
commands=('/usr/bin/python3 documents.py' 'sqlite3 -init index.sql :memory: .quit'
	'clang-scan-deps-19 -j 2 -compilation-database units.json')

# cost KEY COMMAND...: note its CPU time.
cost() {
	local TIMEFORMAT='%3U + %3S'
	note "$1" "$({ time "${@:2}" >output 2>&1 </dev/null; } 2>&1)"
}

for ((round = 0; round < ROUNDS; round++)); do
	for i in "${!commands[@]}"; do
		read -ra words <<<"${commands[i]}"
		cost "none.$i" "${words[@]}"
		cost "lever.$i" lever record --allocations -o "$i.lever" -- "${words[@]}"
		cost "heaptrack.$i" heaptrack -o "heaptrack.$i" "${words[@]}"
	done
done

heading 'CPU time, s' Alone 'With lever' 'With heaptrack' "lever's cost, of heaptrack's"
for i in "${!commands[@]}"; do
	note "share.$i" "($(median "lever.$i") - $(median "none.$i")) / ($(median "heaptrack.$i") - $(median "none.$i"))"
	row "${names[i]}" "$(typical "none.$i" 2)" "$(typical "lever.$i" 2)" "$(typical "heaptrack.$i" 2)" "$(typical "share.$i" 2)"
	note share "$(median "share.$i")"
done

heading 'Largest difference from heaptrack, %' Allocations Sites Count Bytes Peak Leaked
for i in "${!commands[@]}"; do
	read -ra figures < <(/usr/bin/python3 "$here/against_heaptrack.py" "$i.lever" "heaptrack.$i".*)
	row "${names[i]}" "${figures[@]}"
	for figure in "${figures[@]:2}"; do
		[ "$figure" = - ] || note difference "$figure"
	done
done
target "Cost, of heaptrack's" "$(largest share)" '<=' 0.33
target 'Difference from heaptrack, %' "$(largest difference)" '<=' 5
finish
