# shellcheck shell=bash
# What lever promises to keep, one fact a line. Each runs in tests/compat, with lever on the PATH.


: "${scratch:?}"
# Each command, its options, their letters, whether they take a value, and the choices for that.
options() {
	lever __man | sed 's/\\-/-/g; s/^\\&//' | awk '
		before == ".SS" { command = $0; sub(/^lever /, "", command); sub(/ \[OPTION.*/, "", command); print command }
		before == ".B" && command {
			letter = $1 ~ /,$/ ? substr($1, 1, 2) : ""
			flag = letter ? $2 : $1
			value = letter ? $3 : $2
			print command, flag (value ? " VALUE" : "")
			if (letter) print command, flag, "is", letter
			for (count = value ~ /\|/ ? split(value, choices, "|") : 0; count; count--)
				print command, flag "=" choices[count]
		}
		{ before = $0 }'
}

# Each table's columns, and what their cells are in JSON.
columns() {
	local line command table uncovered
	uncovered=$(options | sed -n 's/ --format VALUE$//p' | while read -r command; do
		# It builds, and then hands --format to build summary or build diff.
		[ "$command" = 'build run' ] || grep -qE "^$command( |$)" outputs || echo "lever $command"
	done)
	[ -z "$uncovered" ] || { echo "tests/compat/outputs needs a line for: $uncovered" >&2 && return 1; }

	grep -v '^#' outputs | while read -r line; do
		eval "set -- $line"
		command=$1
		[[ $1 != build && $1 != causal ]] || command+=" $2"
		lever "$@" --format json >"$scratch/result" 2>"$scratch/log" || { cat "$scratch/log" >&2 && exit 1; }
		jq -r --arg command "$command" '.tables | to_entries[] | .key as $table | .value[] | to_entries[] |
			"\($command): \($table).\(.key)" + ("", if .value != null then " is a \(.value | type)" else "" end)' \
			"$scratch/result"
		# JSON has no columns for a table with no rows.
		for table in $(jq -r '.tables | with_entries(select(.value == [])) | keys[]' "$scratch/result"); do
			lever "$@" --format csv --table "$table" 2>/dev/null | tr -d '\r' | tr , '\n' | sed "s/^/$command: $table./"
		done
	done
}

read_trace() {
	lever sql --format json "$1" "
		select 'track ' || pid || ' ' || tid || ' ' || coalesce(name, '') as fact from tracks union all
		select 'zone ' || name || ' x' || count(*) || ' ' || sum(dur_ns) || ' ns at ' || coalesce(file || ':' || line, '-')
			from slices group by name, file, line union all
		select 'arg ' || key || ' x' || count(*) || ' up to ' || max(value) from args group by key union all
		select 'mark ' || name || ' x' || count(*) from marks group by name union all
		select 'counter ' || name || ' ' || total(value) from counters group by name union all
		select 'edges x' || count(*) || ' ' || total(to_ns - from_ns) || ' ns' from edges" | jq -r '.tables.rows[].fact'
	# A function of a profile gives the same fact as a zone, which is how its samples may be stored.
	lever summary --format json "$1" | jq -r '.tables.functions[]? |
		"zone \(.name) x\(.total_samples) \(.total_ns) ns at \(if .file then "\(.file):\(.line)" else "-" end)"'
	if lever kernel --format json "$1" >"$scratch/result" 2>/dev/null; then
		jq -r '.tables.regions[] | "region \(.kernel) \(.region) x\(.count) \(.min_ticks) to \(.max_ticks)"' "$scratch/result"
	fi
}

read_sample() {
	case $1 in
	*.lever | *.json) read_trace "$1" ;;
	*.coz)
		lever causal report --format json "$1" |
			jq -r '.tables.curves[] | "curve \(.target) \(.progress) \(.speedup) x\(.experiments)"'
		;;
	*.build)
		lever build summary --format json "$1" | jq -r '.tables |
			(.tus[] | "unit \(.name) \(.total_ns) ns, \(.lines) lines"),
			(.headers[], .templates[], .links[] | "\(.name) \(.total_ns // .wall_ns) ns")'
		;;
	*) echo "tests/compat/facts.sh does not know how to read $1" >&2 && return 1 ;;
	esac
}

# The formats that lever only writes.
write_samples() {
	local from=../data/v1-closed.lever
	lever export $from --to folded -o - | sed 's/^/folded: /'
	echo "pftrace: $(lever export $from --to pftrace -o - | cksum)"
	lever export $from --to json -o - | jq -r '.traceEvents[] | "json: \(.ph) events have \(keys[])"'
	lever sql --format json $from "select 'sqlite: ' || t.name || '.' || c.name || ' ' || c.type as fact
		from sqlite_master t, pragma_table_info(t.name) c where t.type = 'table' union all
		select 'sqlite: version ' || user_version from pragma_user_version" | jq -r '.tables.rows[].fact'
}

# What lever reads from the stored sample of each format. A sample itself never changes.
samples() {
	local sample
	for sample in ../data/v1-*.lever ../data/profile.json ../data/*.coz samples/*; do
		{
			echo "bytes $(find "$sample" -type f | sort | xargs cat | cksum)"
			read_sample "$sample" 2>"$scratch/log" || { cat "$scratch/log" >&2 && exit 1; }
		} | sed "s/^/${sample##*/}: /"
	done
	write_samples
}
