/* Works out what each unit's headers cost, and what savings come to on the build's graph. */
#include "compile/advice/whatif.h"

#include "compile/command.h"
#include "trace/finding.h"
#include "util/number.h"
#include "util/path.h"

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
// Steps and waits, over all simulations.
#define SIMULATION_BUDGET 30000000
// An edit that saves less of the build is no finding.
#define SHARE_OF_NOTE 0.01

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
		free(unit->object);
		build_reach_deinit(&unit->reach);
	}
	free(whatif->units.items);
	free(whatif->editable.items);
	lvr_intern_deinit(&whatif->files);
	lvr_intern_deinit(&whatif->flag_sets);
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

/** The options that a precompiled header must agree on. */
static void collect_flags(const struct strings *words, struct buffer *ret)
{
	must(lvr_buffer_reserve(ret, 1));
	for (size_t i = 0, size; i < words->count; i += size) {
		const char *word = words->items[i];
		size = build_option_size(words->items + i, words->count - i);
		if (i && (*word != '-' || strchr("oMW", word[1])))
			continue;
		for (size_t j = i; j < i + size; j++)
			must(lvr_buffer_append(ret, words->items[j], strlen(words->items[j]) + 1));
	}
}

/** With the lock held. */
static void fill_graph(struct build_whatif *whatif, const struct build_digest *digest, double rate,
		       struct build_reach *reach)
{
	for (uint32_t i = 0; i < reach->count; i++) {
		uint32_t item = digest->file_items.items[i];
		struct str name = item != BUILD_NONE ? build_digest_name(digest, item) :
				  i ? intern_get(&digest->trace->includes.paths, i) :
				      build_string(digest->trace, digest->name);
		reach->nodes[i].file = intern_number(&whatif->files, name);
		if (reach->nodes[i].file == whatif->editable.count)
			VECTOR_PUSH(&whatif->editable,
				    name.data[0] != '/' || !i ||
					    (!digest->trace->includes.files.items[i].system &&
					     !path_within(name.data, "/usr") &&
					     !path_within(name.data, "/opt")));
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
		.object = command->object ? format("%s", command->object) : NULL,
		.start_ns = command->start_ns,
		.wall_ns = command->wall_ns ? command->wall_ns : digest->total * 1000,
		.cpu = (double)(command->cpu_ns ? command->cpu_ns : digest->total * 1000),
		.can_precompile = trace->compiler == COMPILER_CLANG,
	};
	unit.start_up = start_up_of(digest);
	double rate = header_rate(digest, unit.cpu - unit.start_up);
	unit.in_headers = rate * (double)digest->in_headers;
	unit.timed = trace->compiler == COMPILER_CLANG || digest->in_headers;
	if (unit.timed && trace->includes.files.count)
		build_reach_init(&unit.reach, &trace->includes);
	CLEANUP(lvr_buffer_deinit) struct buffer flags = { 0 };
	collect_flags(&command->arguments, &flags);

	pthread_mutex_lock(&whatif->lock);
	whatif->untimed += !unit.timed;
	whatif->graphless += unit.timed && !unit.reach.count;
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

void build_whatif_settle(struct build_whatif *whatif, struct build_plan *plan)
{
	struct whatif_unit *units = whatif->units.items;
	size_t count = whatif->units.count, matched = 0;
	whatif->last_build_ns = build_plan_wall_ns(plan);
	if (!count)
		return;
	qsort(units, count, sizeof(*units), by_trace);
	build_labels_distinguish(&units->label, count, sizeof(*units));
	for (size_t i = 0; i < count; i++) {
		units[i].step =
			units[i].object ? build_plan_maker(plan, units[i].object) : BUILD_NONE;
		matched += units[i].step != BUILD_NONE;
	}
	// A log that knows none of these compiles is of some other build.
	if (!matched)
		build_plan_deinit(plan);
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

static double simulate(const struct build_whatif *whatif, struct graph_schedule *schedule,
		       const struct whatif_saving *saving, size_t jobs)
{
	size_t size = schedule->graph->times.count * sizeof(int64_t);
	AUTO_FREE int64_t *logged = memcpy(allocate(size, 1), schedule->durations, size);
	for (size_t i = 0; i < saving->parts.count; i++) {
		const struct whatif_unit *unit = &whatif->units.items[saving->parts.items[i].unit];
		double left = 1 - saving->parts.items[i].cpu / fmax(unit->cpu, 1);
		if (saving->action == ACTION_SPLIT) {
			schedule->doubled = unit->step;
			left /= 2;
		}
		schedule->durations[unit->step] =
			llround((double)logged[unit->step] * fmax(left, 0));
	}
	double wall = (double)graph_schedule_run(schedule, jobs);
	memcpy(schedule->durations, logged, size);
	schedule->doubled = GRAPH_NONE;
	return wall + saving->extra_wall;
}

/** A split always costs CPU time, and is for the sake of wall time; the others, of CPU time. */
static double wanted_saving(const struct whatif_saving *saving)
{
	return saving->action == ACTION_SPLIT ? saving->wall : saving->cpu;
}

static int by_saving(const void *left, const void *right, void *context)
{
	const struct whatif_saving *a = left, *b = right;
	const struct build_whatif_options *options = context;
	if (options->top_of_each_action && a->action != b->action)
		return COMPARE(a->action, b->action);
	int order = COMPARE(wanted_saving(b), wanted_saving(a));
	if (!order)
		order = COMPARE(b->traced, a->traced);
	return order ? order : strcmp(a->target, b->target);
}

static void put_saving(const struct build_whatif *whatif, struct table *table,
		       const struct whatif_saving *saving, double cpu)
{
	static const char *const actions[ACTIONS] = { "remove-include", "precompile", "split" };
	table_put_text(table, str_from(actions[saving->action]));
	table_put_text(table, str_from(saving->target));
	table_put_integer(table, round_clamped(saving->cpu));
	table_put_known(table, !isnan(saving->wall), round_clamped(saving->wall));
	table_put_real(table, saving->cpu / cpu);
	table_put_integer(table, round_clamped(saving->traced));
	table_put_integer(table, (int64_t)saving->parts.count);
	if (saving->file == BUILD_NONE) {
		for (int i = 0; i < 3; i++)
			table_put_null(table);
		table_put_text(table, str_from(saving->target));
		return;
	}
	struct str file = intern_get(&whatif->files, saving->file),
		   header = intern_get(&whatif->files, saving->header);
	table_set_source(table, (struct source_place){ file.data, saving->line, NULL });
	table_put_text(table, file);
	table_put_integer(table, saving->line);
	table_put_text(table, header);
	table_put_formatted(table, format("%s:%u -> %s", file.data, saving->line, header.data));
}

/** Such as list.cpp's of list.h, which is surely needed. */
static bool is_own_header(const struct build_whatif *whatif, const struct whatif_saving *saving)
{
	if (saving->file == BUILD_NONE || !whatif->editable.items[saving->header])
		return false;
	const char *file = path_name(intern_get(&whatif->files, saving->file).data),
		   *header = path_name(intern_get(&whatif->files, saving->header).data);
	return strcmp(file, header) != 0 && strncmp(file, header, strcspn(file, ".") + 1) == 0;
}

/** For the row that was just added. `cpu` is that of the whole build. */
static void add_finding(const struct build_whatif *whatif, struct table *table,
			const struct whatif_saving *saving, double cpu)
{
	static const char *const leads[ACTIONS] = { "If nothing needs it, removing the include of ",
						    "Precompiling ", "Splitting " };
	bool split = saving->action == ACTION_SPLIT;
	struct finding_gain gain = {
		.share = !split		       ? saving->cpu / cpu :
			 whatif->last_build_ns ? saving->wall / (double)whatif->last_build_ns :
						 NAN,
		.work_ns = round_clamped(saving->cpu),
		.has_wall_ns = !isnan(saving->wall),
		.wall_ns = isnan(saving->wall) ? 0 : round_clamped(saving->wall),
	};
	if (gain.share < SHARE_OF_NOTE)
		return;
	struct finding finding = {
		.tone = TONE_GAIN,
		.subject = saving->file == BUILD_NONE ?
				   saving->target :
				   intern_get(&whatif->files, saving->header).data,
		.gain = gain,
		.row = table_rows(table) - 1,
		.weight = gain.share,
		.figure = split ? show_ns(gain.wall_ns) : show_share(gain.share),
		.measure = split ? "of wall time" : "of compile time",
		.lead = leads[saving->action],
		.rest = " in two would let the build end about that much sooner.",
	};
	if (!split)
		finding.rest = table_format(
			table, " would save about %s of CPU time in %s translation unit%s%s.",
			show_ns(gain.work_ns).text, show_count((int64_t)saving->parts.count).text,
			plural(saving->parts.count),
			gain.wall_ns > 0 ? table_format(table, ", and %s of wall time",
							show_ns(gain.wall_ns).text) :
					   "");
	table_add_finding(table, finding);
}

void build_whatif_tabulate(const struct build_whatif *whatif, const struct build_plan *plan,
			   whatif_saving_list *savings, const struct build_whatif_options *options,
			   struct result *result)
{
	static const struct column columns[] = {
		{ "action", "estimate for", UNIT_PLAIN, 0, 0 },
		{ "target", NULL, UNIT_PLAIN, 0, 0 },
		{ "cpu_saving_ns", "CPU saved", UNIT_NS, 0, 0 },
		{ "wall_saving_ns", "wall saved", UNIT_NS, 0, 2 },
		{ "cpu_share", "of all", UNIT_SHARE, 0, 1 },
		{ "traced_ns", "in traces", UNIT_NS, COLUMN_SPARE, 3 },
		{ "tus", "TUs", UNIT_COUNT, COLUMN_SPARE, 3 },
		{ "file", NULL, UNIT_PLAIN, 0, 0 },
		{ "line", NULL, UNIT_PLAIN, 0, 0 },
		{ "header", NULL, UNIT_PLAIN, 0, 0 },
		{ NULL, "target", UNIT_PLAIN, COLUMN_ELASTIC, 4 },
	};
	CLEANUP(graph_deinit) struct graph graph;
	CLEANUP(graph_schedule_deinit) struct graph_schedule schedule;
	// If the last build did all these compiles, whatever else is in the log is no part of it.
	bool all_at_once = true;
	for (size_t i = 0; i < whatif->units.count; i++)
		all_at_once &= plan->steps.items[whatif->units.items[i].step].in_last_build;
	build_plan_schedule(plan, all_at_once, &graph, &schedule);
	double wall = (double)graph_schedule_run(&schedule, options->jobs), cpu = 0;
	for (size_t i = 0; i < whatif->units.count; i++)
		cpu += whatif->units.items[i].cpu;
	for (size_t i = 0; i < savings->count; i++) {
		struct whatif_saving *saving = &savings->items[i];
		if (saving->action != ACTION_REMOVE_INCLUDE)
			saving->wall = wall - simulate(whatif, &schedule, saving, options->jobs);
	}
	if (savings->count)
		qsort_r(savings->items, savings->count, sizeof(*savings->items), by_saving,
			(void *)options);

	struct table *table = RESULT_ADD_TABLE(result, "savings", columns);
	size_t shown[ACTIONS] = { 0 };
	bool has_best[ACTIONS] = { 0 };
	size_t simulations = 100 + SIMULATION_BUDGET / (plan->steps.count + plan->waits.count + 1);
	for (size_t i = 0; i < savings->count; i++) {
		struct whatif_saving *saving = &savings->items[i];
		if ((!options->with_useless && !(wanted_saving(saving) > 0)) ||
		    (options->top_of_each_action && is_own_header(whatif, saving)) ||
		    (options->top &&
		     shown[options->top_of_each_action ? saving->action : 0]++ >= options->top)) {
			table->omitted++;
			continue;
		}
		if (isnan(saving->wall) && saving->cpu == 0)
			saving->wall = 0;
		if (isnan(saving->wall) && simulations) {
			simulations--;
			saving->wall = wall - simulate(whatif, &schedule, saving, options->jobs);
		}
		put_saving(whatif, table, saving, cpu);
		if (!has_best[saving->action] && wanted_saving(saving) > 0)
			add_finding(whatif, table, saving, cpu);
		has_best[saving->action] = true;
	}
	result->headline = format(
		"These are estimates, each for one edit alone. An include can go only if nothing needs "
		"it.\n%zu translation unit%s: %s of CPU time; %s of wall time at -j %zu, %s.%s",
		whatif->units.count, plural(whatif->units.count), show_ns(round_clamped(cpu)).text,
		show_ns(round_clamped(wall)).text, options->jobs,
		plan->has_graph ? "on Ninja's graph" :
		plan->directory ? "on a graph guessed from Ninja's log" :
				  "with no step waiting for another",
		table_rows(table) ? "" : "\nNo edit is worth suggesting.");
}
