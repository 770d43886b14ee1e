#!/usr/bin/env bash
# What the model of `lever build whatif` predicts for three untried edits, against what they save
# once they are made. COMPILER may be any clang++, or nvcc, which has no precompiled headers.
set -euo pipefail
: "${ROUNDS:=3}" "${COMPILER:=clang++}"
# shellcheck source=bench/common.sh
. "$(dirname "$0")/../common.sh"

mkdir -p base/include
cd base
git init -q # So that files are named from here.
cat >include/model.h <<-'END'
	#pragma once
	#include <algorithm>
	#include <functional>
	#include <map>
	#include <memory>
	#include <string>
	#include <vector>
	struct Order { std::string customer; std::vector<double> prices; };
END
# Nothing needs <regex>, <random> or <future>; and model.h brings <map> in anyway.
cat >include/report.h <<-'END'
	#pragma once
	#include <map>
	#include "model.h"
	#include <sstream>
	#include "extras.h"
	template <class T> std::string show(const T &value) { std::ostringstream out; out << value; return out.str(); }
END
printf '#pragma once\n#include <future>\n#include <random>\n#include <regex>\n' >include/extras.h
extension=cpp flags=(-std=c++17 -O1 -Iinclude) edits=(helps no-help precompile)
[[ $COMPILER != *nvcc ]] || extension=cu edits=(helps no-help)
unit() { printf '#include "%s"\n%s\n' "$2" "$3" >"$1.$extension"; }
unit sort model.h 'void tidy(Order &o) { std::sort(o.prices.begin(), o.prices.end()); }'
unit index model.h 'size_t index(std::map<std::string, Order> &m, const Order &o) { m[o.customer] = o; return m.size(); }'
unit total report.h 'std::string total(const Order &o) { double s = 0; for (double p : o.prices) s += p; return show(s); }'
unit share report.h 'std::shared_ptr<Order> share(int n) { return std::make_shared<Order>(Order{ show(n), {} }); }'
unit later report.h 'std::function<std::string()> later(Order o) { return [o] { return show(o.prices.size()); }; }'
sources=(*."$extension")
printf 'all: %s\n%%.o: %%.%s\n\t%s -c $< -o $@\n' "${sources[*]/%$extension/o}" $extension "$COMPILER ${flags[*]}" >Makefile
cd ..
for edit in "${edits[@]}"; do cp -r base "$edit"; done
sed -i '/extras.h/d' helps/include/report.h
sed -i '/<map>/d' no-help/include/report.h

(cd base && lever build run --try-budget 0 --no-prepare-perfetto -- make >log 2>&1) || { cat base/log && exit 1; }
declare -A asked=([helps]='--remove-include report.h:extras.h' [no-help]='--remove-include report.h:map'
	[precompile]='--precompile model.h')

# compile EDIT ARGUMENT...: add its CPU time to that edit's.
compile() {
	local TIMEFORMAT='+ %3U + %3S'
	{ time (cd "$1" && taskset -c "$core" "$COMPILER" "${flags[@]}" "${@:2}"); } 2>>"cpu.$1"
}

# A machine's speed drifts by more than the error that is allowed. So all versions of a source are
# compiled at once, on one core, where they take turns every few milliseconds and drift alike.
core=$(taskset -cp $$ | grep -oE '[0-9]+$')
for ((round = 0; round < ROUNDS; round++)); do
	rm -f cpu.*
	[ $extension = cu ] || compile precompile -fpch-instantiate-templates -x c++-header include/model.h -o model.pch
	for source in "${sources[@]}"; do
		jobs=()
		for edit in base "${edits[@]}"; do
			more=()
			[ "$edit" != precompile ] || more=(-include-pch model.pch)
			compile "$edit" "${more[@]}" -c "$source" &
			jobs+=($!)
		done
		for job in "${jobs[@]}"; do wait "$job"; done
	done
	note seconds "0 $(xargs <cpu.base)"
	for edit in "${edits[@]}"; do note "$edit" "100 * (1 - (0 $(xargs <"cpu.$edit")) / (0 $(xargs <cpu.base)))"; done
done

declare -A names=([helps]='Remove an include that nothing needs' [no-help]='Remove one that comes in anyway'
	[precompile]='Precompile a header')
heading "$COMPILER, % of $(typical seconds) s of CPU time" 'Traces charge' Predicted Measured
for edit in "${edits[@]}"; do
	# shellcheck disable=SC2086 # Two words.
	read -r predicted traced < <(lever build whatif base/build/lever ${asked[$edit]} --format json |
		jq -r '.tables.savings[0] | "\(100 * .cpu_share) \(.traced_ns)"')
	all=$(lever build summary base/build/lever --format json | jq '[.tables.tus[].total_ns] | add')
	row "${names[$edit]}" "$(awk "BEGIN { printf \"%.1f\", 100 * $traced / $all }")" "$(printf %.1f "$predicted")" \
		"$(spread "$edit" 1)"
	note "error.$edit" "sqrt(($predicted - ($(median "$edit"))) ^ 2)"
done
for edit in "${edits[@]}"; do target "${names[$edit]}: error, in points" "$(median "error.$edit")" '<=' 5; done
finish
