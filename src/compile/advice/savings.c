#include "compile/advice/savings.h"

#include "compile/advice/steps.h"
#include "trace/finding.h"

#include <math.h>

// Steps and waits, over all simulations.
#define SIMULATION_BUDGET 30000000
// An edit that saves less of the build is no finding.
#define SHARE_OF_NOTE 0.01
// A split cannot be tried. It is listed beside edits that were only if it saves this share of the
// wall time.
#define SPLIT_SHARE 0.1

static double simulate(const struct build_whatif *whatif, struct graph_schedule *schedule,
		       const struct whatif_edit *saving, size_t jobs)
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
	return wall + saving->once;
}

/** A split always costs CPU time, and is for the sake of wall time; the others, of CPU time. */
static double wanted_saving(const struct whatif_edit *saving)
{
	if (saving->action == ACTION_SPLIT)
		return saving->wall;
	return saving->cpu;
}

static int standing(const struct whatif_edit *saving)
{
	if (saving->outcome == EDIT_UNTRIED)
		return saving->action == ACTION_SPLIT ? 2 : 1;
	return saving->outcome == EDIT_COMPILES ? 0 : 3;
}

static int by_saving(const void *left, const void *right)
{
	const struct whatif_edit *a = left, *b = right;
	int order = COMPARE(standing(a), standing(b));
	if (!order)
		order = COMPARE(wanted_saving(b), wanted_saving(a));
	if (!order)
		order = COMPARE(b->traced, a->traced);
	return order ? order : strcmp(a->target, b->target);
}

void whatif_edits_sort(whatif_edit_list *savings)
{
	VECTOR_SORT(savings, by_saving);
}

/** The include that an edit removes, if it was found by lever; or NULL. */
static const struct whatif_include *only_cut(const struct whatif_edit *saving)
{
	return saving->cuts.count == 1 && !saving->asked ? saving->cuts.items : NULL;
}

static void put_saving(const struct build_whatif *whatif, struct table *table,
		       const struct whatif_edit *saving, double cpu)
{
	const struct whatif_include *cut = only_cut(saving);
	table_put_text(table, str_from(whatif_action_names[saving->action]));
	table_put_text(table, str_from(saving->target));
	table_put_integer(table, round_clamped(saving->cpu));
	table_put_known(table, !isnan(saving->wall), round_clamped(saving->wall));
	table_put_real(table, saving->cpu / cpu);
	table_put_integer(table, round_clamped(saving->traced));
	table_put_integer(table, (int64_t)saving->parts.count);
	const char *file = cut ? whatif_name(whatif, cut->file) : NULL,
		   *header = cut ? whatif_name(whatif, cut->header) : NULL;
	if (cut)
		table_set_source(table, (struct source_place){ file, cut->line, NULL });
	table_put_string(table, file);
	table_put_known(table, cut, cut ? cut->line : 0);
	table_put_string(table, header);
	table_put_formatted(table, cut ? format("%s:%u -> %s", file, cut->line, header) :
					 format("%s", saving->target));
	if (saving->outcome == EDIT_UNTRIED)
		table_put_null(table);
	else
		table_put_bool(table, saving->outcome == EDIT_COMPILES);
	table_put_known(table, !isnan(saving->measured), round_clamped(saving->measured));
	table_put_integer(table, (int64_t)saving->timed_units);
	table_put_string(table, saving->problem);
	table_put_string(table, saving->patch);
}

/** Once edits have been tried, only those that compile are advice, and splits that matter. */
static bool is_advice(const struct build_whatif *whatif, const struct whatif_edit *saving,
		      double wall)
{
	if (!whatif->tried)
		return wanted_saving(saving) > 0;
	if (saving->action == ACTION_SPLIT)
		return saving->wall > SPLIT_SHARE * wall;
	return saving->outcome == EDIT_COMPILES && saving->cpu > 0;
}

static bool is_listed(const struct build_whatif *whatif, const struct whatif_edit *saving,
		      const struct build_whatif_options *options, double wall)
{
	return options->with_useless || saving->asked || saving->just_tried ||
	       (is_advice(whatif, saving, wall) &&
		!(options->top_of_each_action && removal_is_of_own_header(whatif, saving)));
}

/** What the rows are, and what was left out of them. To be freed. */
static char *introduce(const struct build_whatif *whatif, const whatif_edit_list *savings)
{
	size_t counts[EDIT_FAILS + 1] = { 0 };
	double best_untried = 0;
	for (size_t i = 0; i < savings->count; i++) {
		const struct whatif_edit *saving = &savings->items[i];
		if (saving->action == ACTION_SPLIT || removal_is_of_own_header(whatif, saving))
			continue;
		counts[saving->outcome]++;
		if (saving->outcome == EDIT_UNTRIED)
			best_untried = fmax(best_untried, saving->cpu / whatif->cpu);
	}
	size_t tried = counts[EDIT_COMPILES] + counts[EDIT_FAILS];
	if (!tried && !whatif->tried)
		return format("These are estimates, each for one edit alone. None has been "
			      "compiled: --try N does that.");
	char *text =
		format("Each row is for one edit alone. Of %zu tried on copies, %zu compile%s.",
		       tried, counts[EDIT_COMPILES], counts[EDIT_COMPILES] == 1 ? "s" : "");
	if (best_untried >= SHARE_OF_NOTE)
		format_append(&text,
			      "\nOne that was not tried may save %s: see --top 0, or --try N.",
			      show_share(best_untried).text);
	return text;
}

/** What to do for the row of savings with this number, a line to a row. */
static void put_steps(const struct build_whatif *whatif, struct table *table,
		      const struct whatif_edit *saving, size_t number)
{
	CLEANUP(strings_deinit) struct strings steps = { 0 };
	if (saving->problem)
		strings_add(&steps, "%s: %s", saving->outcome == EDIT_FAILS ? "fails" : "not tried",
			    saving->problem);
	if (saving->outcome != EDIT_FAILS)
		whatif_describe(whatif, saving, &steps);
	for (size_t i = 0; i < steps.count; i++) {
		table_put_integer(table, (int64_t)number);
		table_put_string(table, steps.items[i]);
	}
}

/** For the row that was just added. `cpu` is that of the whole build. */
static void add_finding(const struct build_whatif *whatif, struct table *table,
			const struct whatif_edit *saving, double cpu)
{
	static const char *const leads[ACTIONS] = { "If nothing needs it, removing the include of ",
						    "Precompiling ", "Splitting ",
						    "A unity build of " };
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
		.subject = !only_cut(saving) ? saving->target :
					       whatif_name(whatif, saving->cuts.items->header),
		.gain = gain,
		.row = table_rows(table) - 1,
		.weight = gain.share,
		.figure = split ? show_ns(gain.wall_ns) : show_share(gain.share),
		.measure = split ? "of wall time" : "of compile time",
		.lead = saving->cuts.count && saving->outcome == EDIT_COMPILES ?
				"Removing the include of " :
				leads[saving->action],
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
			   whatif_edit_list *savings, const struct build_whatif_options *options,
			   struct result *result)
{
	static const struct column columns[] = {
		{ "action", "estimate for", UNIT_PLAIN, 0, 0 },
		{ "target", NULL, UNIT_PLAIN, 0, 0 },
		{ "cpu_saving_ns", "CPU saved", UNIT_NS, 0, 0 },
		{ "wall_saving_ns", "wall saved", UNIT_NS, 0, 2 },
		{ "cpu_share", "of all", UNIT_SHARE, 0, 1 },
		{ "traced_ns", "in traces", UNIT_NS, COLUMN_QUIET | COLUMN_SPARE, 3 },
		{ "tus", "TUs", UNIT_COUNT, COLUMN_SPARE, 3 },
		{ "file", NULL, UNIT_PLAIN, 0, 0 },
		{ "line", NULL, UNIT_PLAIN, 0, 0 },
		{ "header", NULL, UNIT_PLAIN, 0, 0 },
		{ NULL, "target", UNIT_PLAIN, COLUMN_ELASTIC, 4 },
		{ "compiles", "compiles", UNIT_PLAIN, COLUMN_QUIET, 3 },
		{ "measured_cpu_saving_ns", "measured", UNIT_NS, COLUMN_QUIET, 0 },
		{ "timed_tus", NULL, UNIT_COUNT, 0, 0 },
		{ "problem", NULL, UNIT_PLAIN, 0, 0 },
		{ "patch", NULL, UNIT_PLAIN, 0, 0 },
	};
	static const struct column step_columns[] = {
		{ "row", "row", UNIT_PLAIN, 0, 0 },
		{ "step", "what to do", UNIT_PLAIN, 0, 0 },
	};
	CLEANUP(graph_deinit) struct graph graph;
	CLEANUP(graph_schedule_deinit) struct graph_schedule schedule;
	// If the last build did all these compiles, whatever else is in the log is no part of it.
	bool all_at_once = true;
	for (size_t i = 0; i < whatif->units.count; i++)
		all_at_once &= plan->steps.items[whatif->units.items[i].step].in_last_build;
	build_plan_schedule(plan, all_at_once, &graph, &schedule);
	double wall = (double)graph_schedule_run(&schedule, options->jobs), cpu = whatif->cpu;
	for (size_t i = 0; i < savings->count; i++) {
		struct whatif_edit *saving = &savings->items[i];
		if (saving->action != ACTION_REMOVE_INCLUDE)
			saving->wall = wall - simulate(whatif, &schedule, saving, options->jobs);
	}
	whatif_edits_sort(savings);

	struct table *table = RESULT_ADD_TABLE(result, "savings", columns);
	struct table *steps = RESULT_ADD_TABLE(result, "edits", step_columns);
	size_t shown[ACTIONS] = { 0 };
	bool has_best[ACTIONS] = { 0 };
	size_t simulations = 100 + SIMULATION_BUDGET / (plan->steps.count + plan->waits.count + 1);
	for (size_t i = 0; i < savings->count; i++) {
		struct whatif_edit *saving = &savings->items[i];
		bool listed = is_listed(whatif, saving, options, wall);
		// Those that are no advice are not counted as more of it.
		if (!listed && whatif->tried)
			continue;
		size_t *before = &shown[options->top_of_each_action ? saving->action : 0];
		if (!listed ||
		    (options->top && (*before)++ >= options->top && !saving->just_tried)) {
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
		put_steps(whatif, steps, saving, table_rows(table));
		if (!has_best[saving->action] && saving->outcome != EDIT_FAILS &&
		    wanted_saving(saving) > 0)
			add_finding(whatif, table, saving, cpu);
		has_best[saving->action] = true;
	}
	AUTO_FREE char *introduction = introduce(whatif, savings);
	result->headline = format(
		"%s\n%zu translation unit%s: %s of CPU time; %s of wall time at -j %zu, %s.%s",
		introduction, whatif->units.count, plural(whatif->units.count),
		show_ns(round_clamped(cpu)).text, show_ns(round_clamped(wall)).text, options->jobs,
		plan->has_graph ? "on Ninja's graph" :
		plan->directory ? "on a graph guessed from Ninja's log" :
				  "with no step waiting for another",
		table_rows(table) ? "" : "\nNo edit is worth suggesting.");
}
