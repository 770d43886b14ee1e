# shellcheck shell=bash
# Sourced by the tests of device work.
# shellcheck source=tests/env.sh
. "$SOURCE/tests/env.sh"

# build_acc COMPILER OUTPUT SOURCE [OPTION]...: for the host, whose code the stand-in device runs.
build_acc() {
	"$1" -g -O2 -fopenacc -foffload=disable ${SANITIZED:+"-fsanitize=$SANITIZED"} "${@:3}" -o "$2" -pthread -lm
}

# rows TABLE FORMAT ARGUMENT...: a line for each row, by a jq string in which .at is FILE:LINE.
rows() {
	lever gpu --top 0 --format json "${@:3}" 2>/dev/null |
		jq -r ".tables.$1[] | .at = (if .file then \"\(.file | sub(\".*/\"; \"\")):\(.line)\" else \"-\" end) | \"$2\""
}

# warnings: of `lever gpu`, but for the one on hashing, which a busy machine can bring about.
warnings() {
	lever gpu trace.lever 2>&1 >/dev/null | sed '/lever spent .* hashing/d'
}

# named SOURCE: replace each FILE:LINE by the comment that ends that line, or by its first words.
named() {
	awk -v name="${1##*/}" 'NR == FNR {
		sub(/^[ \t]+/, ""); text = $0
		if (!sub(/^.+ (\/\/|!) /, "", text)) text = $1 " " $2 " " $3
		lines[name ":" FNR] = "<" text ">"; next
	}
	{ for (i = 1; i <= NF; i++) if ($i in lines) $i = lines[$i]; print }' "$1" -
}

# timeline SOURCE: of trace.lever, without times. From GCC 13 on, libgomp uploads a block with each kernel's arguments.
# That is left out, and allocations, of which it may be a part, are in KiB.
timeline() {
	rows timeline '\(if .depth > 0 then "| \(.kind)" else "\(.name) \(.at)" end)\(if .depth > 0 and .bytes then " \(.bytes)" else "" end)' \
		--timeline trace.lever | named "$1" | awk '
		/^acc compute/ { computes = 1 } /^acc / && !/^acc compute/ || /^acc_/ { computes = 0 }
		computes && $2 == "alloc" && $3 < 100 { has_block = 1; next }
		computes && $2 == "h2d" && $3 < 100 { next }
		has_block && $2 == "free" { has_block = 0; next }
		$2 == "alloc" { $3 = int($3 / 1024) " KiB" } 1'
}

totals() {
	rows totals '\(.kind),\(.count),\(.bytes)' "${1:-trace.lever}"
}

# findings SOURCE [TRACE]
findings() {
	rows findings '\(.kind) \(.at) x\(.count) \(.bytes)' "${2:-trace.lever}" | named "$1" | sort
}

# marks CATEGORY FORMAT: a line for each such mark or zone of trace.lever, by a jq string over its args and .name.
marks() {
	lever export trace.lever -o marks.json 2>/dev/null &&
		jq -r "[.traceEvents[] | select((.cat // \"\") | test(\"^($1)\$\"))] | sort_by(.ts)[] | .args + {name} | \"$2\"" marks.json
}
