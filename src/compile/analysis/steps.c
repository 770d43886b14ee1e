#include "compile/analysis/steps.h"

#include "util/units.h"

typedef VECTOR(const struct build_step *) step_list;

static int64_t duration_of(const struct build_step *step)
{
	return step->end_ns - step->start_ns;
}

static int by_duration(const void *left, const void *right)
{
	const struct build_step *a = *(const struct build_step *const *)left,
				*b = *(const struct build_step *const *)right;
	return duration_of(a) != duration_of(b) ? COMPARE(duration_of(b), duration_of(a)) :
						  COMPARE(a, b);
}

static void add_list(const struct build_plan *plan, const char *name, const char *heading,
		     const step_list *steps, size_t top, struct result *result)
{
	static const char *const kinds[] = { "other", "compile", "link" };
	const struct column columns[] = {
		{ "name", heading, UNIT_PLAIN, COLUMN_ELASTIC, 1 },
		{ "total_ns", "time", UNIT_NS, 0, 0 },
		{ "start_ns", NULL, UNIT_NS, 0, 0 },
		{ "kind", NULL, UNIT_PLAIN, 0, 0 },
	};
	struct table *table = RESULT_ADD_TABLE(result, name, columns);
	size_t count = table_limit(table, steps->count, top);
	for (size_t i = 0; i < LESSER(count, steps->count); i++) {
		table_put_text(table, intern_get(&plan->paths, steps->items[i]->output));
		table_put_integer(table, duration_of(steps->items[i]));
		table_put_integer(table, steps->items[i]->start_ns);
		table_put_text(table, str_from(kinds[steps->items[i]->kind]));
	}
}

/** The longest chain of steps that wait for each other, first step first. Returns its length. */
static int64_t find_critical_path(const struct build_plan *plan, step_list *ret)
{
	CLEANUP(graph_deinit) struct graph graph;
	CLEANUP(graph_schedule_deinit) struct graph_schedule schedule;
	build_plan_schedule(plan, true, &graph, &schedule);
	int64_t length = graph_schedule_run(&schedule, SIZE_MAX);
	for (uint32_t step = schedule.last; step != GRAPH_NONE; step = schedule.held_by[step]) {
		if (plan->steps.items[step].in_last_build)
			VECTOR_PUSH(ret, &plan->steps.items[step]);
	}
	for (size_t i = 0; i < ret->count / 2; i++) {
		const struct build_step *step = ret->items[i];
		ret->items[i] = ret->items[ret->count - 1 - i];
		ret->items[ret->count - 1 - i] = step;
	}
	return length;
}

bool *build_steps_critical(const struct build_plan *plan)
{
	bool *critical = allocate(plan->steps.count, sizeof(*critical));
	step_list path = { 0 };
	find_critical_path(plan, &path);
	for (size_t i = 0; i < path.count; i++)
		critical[path.items[i] - plan->steps.items] = true;
	free(path.items);
	return critical;
}

char *build_steps_tabulate(const struct build_plan *plan, size_t top, struct result *result)
{
	static const struct column columns[] = {
		{ "steps", "steps", UNIT_COUNT, 0, 0 },
		{ "wall_ns", "wall", UNIT_NS, 0, 0 },
		{ "busy_ns", "busy", UNIT_NS, 0, 0 },
		{ "link_ns", "linking", UNIT_NS, 0, 0 },
		{ "critical_path_ns", "critical path", UNIT_NS, 0, 0 },
		{ "peak_jobs", "most at once", UNIT_COUNT, 0, 0 },
		{ "parallelism", "on average", UNIT_COUNT, 0, 0 },
	};
	int64_t count = 0, wall = build_plan_wall_ns(plan), busy = 0, linking = 0;
	step_list links = { 0 }, critical = { 0 };
	for (size_t i = 0; i < plan->steps.count; i++) {
		const struct build_step *step = &plan->steps.items[i];
		if (!step->in_last_build)
			continue;
		count++;
		busy = LESSER(busy + duration_of(step), INT64_MAX / 2);
		if (step->kind == STEP_LINK) {
			linking = LESSER(linking + duration_of(step), INT64_MAX / 2);
			VECTOR_PUSH(&links, step);
		}
	}
	if (!count)
		return NULL;
	VECTOR_SORT(&links, by_duration);

	int64_t figures[] = { count,
			      wall,
			      busy,
			      linking,
			      find_critical_path(plan, &critical),
			      (int64_t)build_plan_peak(plan) };
	double parallelism = wall ? (double)busy / (double)wall : 0;
	add_list(plan, "links", "link step", &links, top, result);
	add_list(plan, "critical_path",
		 plan->has_graph ? "critical path" : "critical path (guessed, with no build.ninja)",
		 &critical, 0, result);
	struct table *table = RESULT_ADD_TABLE(result, "build", columns);
	table->for_programs = true;
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		table_put_integer(table, figures[i]);
	table_put_real(table, parallelism);
	free(links.items);
	free(critical.items);
	return format(
		"Ninja's last build: %s step%s in %s; parallelism %.2f (at most %lld); critical "
		"path %s.",
		show_count(count).text, plural((uint64_t)count), show_ns(wall).text, parallelism,
		(long long)figures[5], show_ns(figures[4]).text);
}
