/* Works out what each unit's headers cost, and matches the units to the build's steps. */
#include "compile/advice/whatif.h"

#include "compile/command.h"
#include "util/number.h"
#include "util/path.h"
#include "util/pattern.h"

#include <math.h>

// Headers' inline functions use templates, which are instantiated only at the end of the unit. For
// libstdc++'s headers that adds 0 to 12% to their time.
#define PENDING_SHARE 0.06
// nvcc's front end does more of that, and then cleans up after each declaration: 20 to 60%.
#define NVCC_LATER_SHARE 0.5
// Its host compiler parses the source once more, in about this share of cudafe++'s time.
#define HOST_PARSE_SHARE 0.7
// The shares above allow for a start-up of up to this much of a compile. From twice that, it is
// all taken out first.
#define USUAL_START_UP 0.1

void build_whatif_init(struct build_whatif *whatif)
{
	*whatif = (struct build_whatif){ .lock = PTHREAD_MUTEX_INITIALIZER };
}

void build_whatif_deinit(struct build_whatif *whatif)
{
	for (size_t i = 0; i < whatif->units.count; i++) {
		struct whatif_unit *unit = &whatif->units.items[i];
		free(unit->label.name);
		free(unit->label.trace);
		build_unit_deinit(&unit->command);
		build_reach_deinit(&unit->reach);
	}
	for (size_t i = 0; i < whatif->files.count; i++)
		free(whatif->files.items[i].path);
	for (size_t i = 0; i < whatif->targets.count; i++) {
		free(whatif->targets.items[i].name);
		free(whatif->targets.items[i].folder);
		free(whatif->targets.items[i].units.items);
	}
	free(whatif->units.items);
	free(whatif->files.items);
	free(whatif->targets.items);
	free(whatif->timings.items);
	free(whatif->build_dir);
	free(whatif->cmake_source);
	lvr_intern_deinit(&whatif->names);
	lvr_intern_deinit(&whatif->flag_sets);
}

const char *whatif_language(const char *source)
{
	// CMake gives a target's precompiled header to its module interfaces too.
	static const char *const cxx[] = { ".cc",   ".cp",  ".cpp",  ".cxx", ".c++",
					   ".C",    ".CPP", ".cppm", ".ccm", ".cxxm",
					   ".c++m", ".ixx", ".mpp",  NULL };
	const char *extension = path_extension(source ? source : "");
	return strcmp(extension, ".c") == 0 ? "C" : globs_match(extension, cxx) ? "CXX" : NULL;
}

bool whatif_is_header(const char *path)
{
	static const char *const endings[] = { "",     ".h",   ".H",   ".hh", ".hpp",
					       ".hxx", ".h++", ".cuh", NULL };
	return globs_match(path_extension(path), endings);
}

bool whatif_numbers_have(const whatif_numbers *numbers, uint32_t number)
{
	for (size_t i = 0; i < numbers->count; i++) {
		if (numbers->items[i] == number)
			return true;
	}
	return false;
}

const struct whatif_unit *whatif_user_of(const struct build_whatif *whatif, uint32_t file,
					 uint32_t *ret_node)
{
	for (size_t i = 0; i < whatif->units.count; i++) {
		*ret_node = build_reach_find(&whatif->units.items[i].reach, file);
		if (*ret_node != BUILD_NONE)
			return &whatif->units.items[i];
	}
	return NULL;
}

/** The CPU time that clang took before its trace began, where that is a large part of the unit. */
static double start_up_of(const struct build_digest *digest)
{
	const struct build_unit *unit = &digest->trace->unit;
	if (digest->trace->compiler != COMPILER_CLANG || !unit->wall_ns)
		return 0;
	double share = 1 - 1000 * (double)digest->total / (double)unit->wall_ns;
	return (double)unit->cpu_ns * fmax(0, fmin(share, 2 * (share - USUAL_START_UP)));
}

/** The CPU time that goes with each microsecond that the trace gives to a header. */
static double header_rate(const struct build_digest *digest, double cpu)
{
	double headers = fmax((double)digest->in_headers, 1),
	       frontend = (double)digest->in_frontend;
	double factor = 1 + fmin(PENDING_SHARE, (double)digest->in_pending / headers);
	// Only one of nvcc's passes over the source is traced. The others are taken to go alike.
	if (digest->trace->compiler == COMPILER_NVCC && frontend > 0) {
		double cudafe = (double)digest->phases[PHASE_CUDAFE];
		double others = cudafe + (double)digest->phases[PHASE_PREPROCESS] +
				fmin((double)digest->phases[PHASE_HOST], HOST_PARSE_SHARE * cudafe);
		factor = fmin(1 + NVCC_LATER_SHARE, fmax(frontend / headers, 1)) *
			 (1 + others / frontend);
	}
	return cpu * fmin(factor / fmax((double)digest->total, 1), 1 / headers);
}

/** What units must agree on to share a precompiled header or a unity file. */
static void collect_flags(const struct build_unit *command, struct buffer *ret)
{
	static const char *const of_one_unit[] = {
		"-[oM]*", "-Wp,-M*", "-f*time-trace*", "-fdeps-*", "-fmodule-mapper=*", NULL
	};
	const struct strings *words = &command->arguments;
	struct str language = str_from(whatif_language(command->source));
	must(lvr_buffer_append(ret, language.data, language.size + 1));
	for (size_t i = 0, size; i < words->count; i += size) {
		const char *word = words->items[i];
		size = build_option_size(words->items + i, words->count - i);
		if (i && (*word != '-' || globs_match(word, of_one_unit)))
			continue;
		for (size_t j = i; j < i + size; j++)
			must(lvr_buffer_append(ret, words->items[j], strlen(words->items[j]) + 1));
	}
}

/** With the lock held. */
static void fill_graph(struct build_whatif *whatif, const struct build_digest *digest, double rate,
		       struct build_reach *reach)
{
	const struct build_includes *includes = &digest->trace->includes;
	for (uint32_t i = 0; i < reach->count; i++) {
		uint32_t item = digest->file_items.items[i];
		struct str path = intern_get(&includes->paths, i);
		struct str name = item != BUILD_NONE ? build_digest_name(digest, item) :
				  i		     ? path :
						       build_string(digest->trace, digest->name);
		reach->nodes[i].file = intern_number(&whatif->names, name);
		bool own = name.data[0] != '/' || !i ||
			   (!includes->files.items[i].system && !path_within(name.data, "/usr") &&
			    !path_within(name.data, "/opt"));
		if (reach->nodes[i].file == whatif->files.count)
			VECTOR_PUSH(&whatif->files,
				    (struct whatif_file){ .path = format("%s", path.data),
							  .own = own });
		if (item != BUILD_NONE) {
			reach->nodes[i].cost = rate * (double)digest->items.items[item].self;
			reach->nodes[i].traced = 1000 * (double)digest->items.items[item].total;
		}
	}
}

void build_whatif_add(struct build_whatif *whatif, const struct build_digest *digest)
{
	const struct build_trace *trace = digest->trace;
	const struct build_unit *command = &trace->unit;
	struct whatif_unit unit = {
		.label = { format("%s", build_string(trace, digest->name).data),
			   format("%s", trace->relative) },
		.start_ns = command->start_ns,
		.wall_ns = command->wall_ns ? command->wall_ns : digest->total * 1000,
		.cpu = (double)(command->cpu_ns ? command->cpu_ns : digest->total * 1000),
		.compiler = command->compiler == COMPILER_NVCC ? COMPILER_NVCC : trace->compiler,
		.timed = trace->compiler == COMPILER_CLANG || digest->in_headers,
		.start_up = start_up_of(digest),
	};
	build_unit_copy(&unit.command, command);
	double rate = header_rate(digest, unit.cpu - unit.start_up);
	unit.in_headers = rate * (double)digest->in_headers;
	if (trace->includes.files.count && command->source)
		build_reach_init(&unit.reach, &trace->includes);
	CLEANUP(lvr_buffer_deinit) struct buffer flags = { 0 };
	collect_flags(command, &flags);

	pthread_mutex_lock(&whatif->lock);
	whatif->graphless += !unit.reach.count;
	unit.flags = intern_number(&whatif->flag_sets, (struct str){ flags.data, flags.size });
	fill_graph(whatif, digest, rate, &unit.reach);
	VECTOR_PUSH(&whatif->units, unit);
	pthread_mutex_unlock(&whatif->lock);
}

static int by_trace(const void *left, const void *right)
{
	return strcmp(((const struct whatif_unit *)left)->label.trace,
		      ((const struct whatif_unit *)right)->label.trace);
}

void build_whatif_settle(struct build_whatif *whatif, struct build_plan *plan,
			 struct build_place place)
{
	struct whatif_unit *units = whatif->units.items;
	size_t count = whatif->units.count, matched = 0;
	whatif->last_build_ns = build_plan_wall_ns(plan);
	whatif->root = place.root;
	if (!count)
		return;
	qsort(units, count, sizeof(*units), by_trace);
	build_labels_distinguish(&units->label, count, sizeof(*units));
	for (size_t i = 0; i < count; i++) {
		units[i].step = units[i].command.object ?
					build_plan_maker(plan, units[i].command.object) :
					BUILD_NONE;
		whatif->cpu += units[i].cpu;
		matched += units[i].step != BUILD_NONE;
	}
	// A log that knows none of these compiles is of some other build.
	if (!matched)
		build_plan_deinit(plan);
	whatif_survey(whatif, plan, place.build_dir ? place.build_dir : plan->directory);
	whatif_cost_by_lines(whatif);
	for (size_t i = 0; i < count; i++) {
		if (units[i].step == BUILD_NONE)
			units[i].step = build_plan_add(plan, BUILD_NONE);
		struct build_step *step = &plan->steps.items[units[i].step];
		if (!step->end_ns) {
			step->start_ns = units[i].start_ns;
			step->end_ns = units[i].start_ns + units[i].wall_ns;
		}
	}
}

size_t build_whatif_peak(const struct build_whatif *whatif)
{
	CLEANUP(build_plan_deinit) struct build_plan launched = { 0 };
	for (size_t i = 0; i < whatif->units.count; i++) {
		const struct whatif_unit *unit = &whatif->units.items[i];
		VECTOR_PUSH(&launched.steps,
			    (struct build_step){ .start_ns = unit->start_ns,
						 .end_ns = unit->start_ns + unit->wall_ns,
						 .in_last_build = unit->command.launched });
	}
	return build_plan_peak(&launched);
}
