#include "compile/trace.h"

#include "util/nomalloc/sort.h"

#define CLANG_CUTOFF_US 500

static const struct {
	const char *name;
	struct build_meaning meaning;
} meanings[] = {
	{ "Processing Header File", { ROLE_HEADER, PHASE_PARSE, false } },
	{ "Scanning Function Body", { ROLE_BODY, PHASE_INHERITED, false } },
	{ "Instantiating Template Class", { ROLE_CLASS_TEMPLATE, PHASE_INSTANTIATE, false } },
	{ "Instantiating Template Function", { ROLE_FUNCTION_TEMPLATE, PHASE_INSTANTIATE, false } },
	{ "Generating Needed Template Instantiations", { ROLE_PENDING, PHASE_INSTANTIATE, false } },
	{ "CUDA C++ Front-End", { ROLE_FRONTEND, PHASE_PARSE, false } },
	{ "Front End Cleanup", { ROLE_FRONTEND, PHASE_INHERITED, false } },
	{ "gcc (preprocessing 1)", { ROLE_HOST, PHASE_PREPROCESS, false } },
	{ "gcc (preprocessing 4)", { ROLE_HOST, PHASE_PREPROCESS, false } },
	{ "gcc (compiling)", { ROLE_HOST, PHASE_HOST, false } },
	{ "g++ (preprocessing 1)", { ROLE_HOST, PHASE_PREPROCESS, false } },
	{ "g++ (preprocessing 4)", { ROLE_HOST, PHASE_PREPROCESS, false } },
	{ "g++ (compiling)", { ROLE_HOST, PHASE_HOST, false } },
	{ "cudafe++", { ROLE_OTHER, PHASE_CUDAFE, false } },
	{ "Generating Function IR", { ROLE_FUNCTION_IR, PHASE_IR, false } },
	{ "Generating NVVM IR", { ROLE_CODEGEN, PHASE_IR, false } },
	{ "NVVM CodeGen", { ROLE_CODEGEN, PHASE_CODEGEN, false } },
	{ "LibNVVM", { ROLE_OTHER, PHASE_OPTIMIZE, false } },
	{ "NVVM Optimizer", { ROLE_OPTIMIZER, PHASE_OPTIMIZE, false } },
	{ "OptFunction", { ROLE_FUNCTION_OPT, PHASE_INHERITED, false } },
	{ "Total PTXAS Time", { ROLE_OTHER, PHASE_PTXAS, false } },
	{ "PTX parsing and setup time", { ROLE_OTHER, PHASE_PTXAS, false } },
	{ "Optimizing compilation unit", { ROLE_FUNCTION_PASS, PHASE_PTXAS, false } },
	{ "Post processing", { ROLE_OTHER, PHASE_PTXAS, false } },
	{ "ptxas", { ROLE_OTHER, PHASE_PTXAS, false } },

	{ "Source", { ROLE_HEADER, PHASE_PARSE, true } },
	{ "ParseFunctionDefinition", { ROLE_BODY, PHASE_INHERITED, true } },
	{ "ParseTemplate", { ROLE_BODY, PHASE_INHERITED, true } },
	{ "ParseClass", { ROLE_CLASS_BODY, PHASE_INHERITED, true } },
	{ "InstantiateClass", { ROLE_CLASS_TEMPLATE, PHASE_INSTANTIATE, true } },
	{ "InstantiateFunction", { ROLE_FUNCTION_TEMPLATE, PHASE_INSTANTIATE, true } },
	{ "PerformPendingInstantiations", { ROLE_PENDING, PHASE_INSTANTIATE, true } },
	{ "ExecuteCompiler", { ROLE_HOST, PHASE_OTHER, true } },
	{ "Frontend", { ROLE_FRONTEND, PHASE_PARSE, true } },
	{ "CodeGen Function", { ROLE_FUNCTION_IR, PHASE_IR, true } },
	{ "Code Generation Function", { ROLE_FUNCTION_IR, PHASE_IR, true } },
	{ "Backend", { ROLE_OTHER, PHASE_OPTIMIZE, true } },
	{ "Optimizer", { ROLE_OPTIMIZER, PHASE_OPTIMIZE, true } },
	{ "CodeGenPasses", { ROLE_CODEGEN, PHASE_CODEGEN, true } },
	{ "PassManager<Function>", { ROLE_FUNCTION_PASS, PHASE_INHERITED, true } },
	{ "PassManager<llvm::Function>", { ROLE_FUNCTION_PASS, PHASE_INHERITED, true } },
};

struct build_meaning build_meaning_of(struct str name)
{
	for (size_t i = 0; i < ARRAY_SIZE(meanings); i++) {
		if (str_equal(name, str_from(meanings[i].name)))
			return meanings[i].meaning;
	}
	// nvcc names these steps after its host compiler.
	if (str_ends_with(name, STR(" (compiling)")))
		return (struct build_meaning){ .phase = PHASE_HOST };
	return (struct build_meaning){ .phase = strstr(name.data, " (preprocessing") ?
							PHASE_PREPROCESS :
							PHASE_INHERITED };
}

const char *build_phase_name(enum build_phase phase)
{
	static const char *const names[PHASES] = {
		[PHASE_INHERITED] = "other",
		[PHASE_PREPROCESS] = "preprocessing",
		[PHASE_CUDAFE] = "cudafe++",
		[PHASE_PARSE] = "parsing",
		[PHASE_INSTANTIATE] = "instantiating templates",
		[PHASE_IR] = "generating IR",
		[PHASE_OPTIMIZE] = "optimising",
		[PHASE_CODEGEN] = "generating code",
		[PHASE_PTXAS] = "ptxas",
		[PHASE_HOST] = "host compiler",
		[PHASE_OTHER] = "other",
	};
	return names[phase];
}

void build_trace_clear(struct build_trace *trace)
{
	strings_deinit(&trace->sources);
	build_unit_deinit(&trace->unit);
	build_includes_deinit(&trace->includes);
	*trace = (struct build_trace){
		.strings = trace->strings,
		.events = { trace->events.items, 0, trace->events.capacity },
		.sums = { trace->sums.items, 0, trace->sums.capacity },
	};
}

void build_trace_deinit(struct build_trace *trace)
{
	build_trace_clear(trace);
	free(trace->events.items);
	free(trace->sums.items);
}

/** By thread, and then each before those within it. */
static inline int by_nesting(const void *left, const void *right)
{
	const struct build_event *a = left, *b = right;
	if (a->thread != b->thread)
		return a->thread < b->thread ? -1 : 1;
	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return COMPARE(b->end, a->end);
}

void build_trace_finish(struct build_trace *trace)
{
	size_t count = trace->events.count;
	VECTOR_RESERVE(&trace->events, count + count / 2 + 1);
	sort_items(trace->events.items, count, sizeof(struct build_event), by_nesting,
		   trace->events.items + count);

	bool clang = trace->sums.count, nvcc = trace->sources.count;
	int64_t shortest = CLANG_CUTOFF_US;
	for (size_t i = 0; i < count; i++) {
		const struct build_event *event = &trace->events.items[i];
		trace->start = i ? LESSER(trace->start, event->start) : event->start;
		trace->end = i ? GREATER(trace->end, event->end) : event->end;
		shortest = LESSER(shortest, event->end - event->start);
		clang |= event->meaning.from_clang;
		nvcc |= event->meaning.role || event->meaning.phase;
	}
	trace->compiler = clang		       ? COMPILER_CLANG :
			  trace->unit.compiler ? trace->unit.compiler :
			  nvcc		       ? COMPILER_NVCC :
						 COMPILER_UNKNOWN;
	if (trace->compiler == COMPILER_CLANG)
		trace->cutoff = trace->unit.launched ? trace->unit.granularity :
				shortest > 1	     ? shortest :
						       0;
}

const char *build_trace_source(const struct build_trace *trace)
{
	if (trace->unit.source || trace->sources.count)
		return trace->unit.source ? trace->unit.source : trace->sources.items[0];
	// clang names it only in passing.
	uint32_t module = build_strings_find(trace->strings, build_hash(STR("OptModule")));
	for (size_t i = 0; module != BUILD_NONE && i < trace->events.count; i++) {
		if (trace->events.items[i].name == module && trace->events.items[i].detail)
			return build_string(trace, trace->events.items[i].detail).data;
	}
	return NULL;
}
