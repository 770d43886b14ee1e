/* One compile, as its compiler traced it. Compilers count in microseconds, and so does this. */
#ifndef LEVER_COMPILE_TRACE_H
#define LEVER_COMPILE_TRACE_H

#include "compile/unit.h"
#include "import/hashed_strings.h"

#define BUILD_TOTAL_NAME "Total Compilation Time"

/** What an event is, whichever compiler named it. */
enum build_role {
	ROLE_OTHER,
	ROLE_HEADER,
	ROLE_BODY,
	ROLE_CLASS_TEMPLATE,
	ROLE_FUNCTION_TEMPLATE,
	ROLE_PENDING,
	ROLE_FRONTEND,
	ROLE_HOST,
	ROLE_FUNCTION_IR,
	ROLE_CODEGEN,
	ROLE_FUNCTION_OPT,
	ROLE_OPTIMIZER,
	ROLE_FUNCTION_PASS, // Work on one function that no built-in filter reports.
	ROLE_CLASS_BODY, // Nor this.
	ROLE_TOTAL, // The whole trace. It is not from the compiler.
};

enum build_phase {
	PHASE_INHERITED, // That of the event around it.
	PHASE_PREPROCESS,
	PHASE_CUDAFE,
	PHASE_PARSE,
	PHASE_INSTANTIATE,
	PHASE_IR,
	PHASE_OPTIMIZE,
	PHASE_CODEGEN,
	PHASE_PTXAS,
	PHASE_HOST,
	PHASE_OTHER,
	PHASES,
};

struct build_meaning {
	uint8_t role, phase;
	bool from_clang;
};

struct build_meaning build_meaning_of(struct str name);
const char *build_phase_name(enum build_phase phase);

/** Strings are numbers in the trace's `strings`, where 0 is the empty one. */
struct build_event {
	int64_t start, end;
	uint32_t name, detail;
	uint32_t thread;
	struct build_meaning meaning;
	bool detail_is_name; // It is ptxas's args.name, which CCCL's rules do not see.
};

/** One of clang's totals. Its count includes the events that were too short to be written. */
struct build_sum {
	uint32_t name, count;
	int64_t us;
};

struct build_trace {
	const char *path; // Absolute.
	const char *relative; // To its folder, without ".json". Traces pair up by this.
	struct build_strings *strings;
	// By thread, then by start, the longest first, and then as in the file.
	VECTOR(struct build_event) events;
	bool outer_first; // A digest has reversed the events of equal span, to put the outer first.
	VECTOR(struct build_sum) sums;
	struct strings sources; // As the trace names them.
	int64_t start, end;
	enum build_compiler compiler;
	int64_t cutoff; // Events that are shorter may be missing.
	bool incomplete;
	struct build_unit unit; // Zeroed if nothing is known of the command.
	struct build_includes includes; // Empty unless asked for and known.
};

/** Empty it, but keep its memory. */
void build_trace_clear(struct build_trace *trace);
void build_trace_deinit(struct build_trace *trace);

/** Put the events in order, and work out what follows from them. */
void build_trace_finish(struct build_trace *trace);

/** The file that was compiled, or NULL if nothing says. Valid until a string is added. */
const char *build_trace_source(const struct build_trace *trace);

/** A sum of times that stops at a limit, so that absurd ones cannot overflow. */
static inline int64_t build_add(int64_t a, int64_t b)
{
	const int64_t limit = INT64_MAX / 2000;
	return a + b > limit ? limit : a + b < -limit ? -limit : a + b;
}

static inline struct str build_string(const struct build_trace *trace, uint32_t id)
{
	return build_strings_get(trace->strings, id);
}

static inline uint64_t build_string_hash(const struct build_trace *trace, uint32_t id)
{
	return MAP_ROWS(&trace->strings->list, struct build_string)[id].hash;
}

/** The number that `other` has for one of the trace's strings, or BUILD_NONE. */
static inline uint32_t build_string_in(const struct build_trace *trace, uint32_t id,
				       const struct build_trace *other)
{
	return build_strings_find(other->strings, build_string_hash(trace, id));
}

#endif
