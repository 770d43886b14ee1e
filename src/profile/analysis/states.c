/* The run as a whole, and how each thread's life divides into running, in line and blocked. */
#include "profile/analysis/tables.h"

#include "trace/nomalloc/event.h"
#include "trace/trace.h"
#include "util/number.h"

#define KINDS_NAMED_MAX 3
#define SHARE_NAMED_MIN 0.01
#define CROWDED_SHARE 0.25 // Of the time that threads were ready to run.

static const struct column program_columns[] = {
	{ "wall_ns", "wall", UNIT_NS, 0, 0 },
	{ "cpu_ns", "CPU", UNIT_NS, 0, 0 },
	{ "sampled_ns", "sampled", UNIT_NS, 0, 0 },
	{ "samples", "samples", UNIT_COUNT, 0, 0 },
	{ "threads", "threads", UNIT_COUNT, 0, 0 },
	{ "cores", "cores", UNIT_COUNT, COLUMN_QUIET, 0 },
	{ "running_ns", "running", UNIT_NS, COLUMN_QUIET, 0 },
	{ "in_line_ns", "in line", UNIT_NS, COLUMN_QUIET, 0 },
	{ "blocked_ns", "blocked", UNIT_NS, COLUMN_QUIET, 0 },
};

static const struct column state_columns[] = {
	{ "pid", NULL, UNIT_PLAIN, 0, 0 },
	{ "tid", NULL, UNIT_PLAIN, 0, 0 },
	{ "thread", NULL, UNIT_PLAIN, 0, 0 },
	{ NULL, "thread", UNIT_PLAIN, COLUMN_ELASTIC, 0 },
	{ "life_ns", "life", UNIT_NS, COLUMN_QUIET, 0 },
	{ "running_ns", "running", UNIT_NS, COLUMN_QUIET, 0 },
	{ "in_line_ns", "in line", UNIT_NS, COLUMN_QUIET, 0 },
	{ "blocked_ns", "blocked", UNIT_NS, COLUMN_QUIET, 0 },
	{ "sampled_ns", "sampled", UNIT_NS, 0, 0 },
};

struct states {
	int64_t life_ns, running_ns, in_line_ns, blocked_ns;
};

static struct states states_of(const struct thread_sum *thread)
{
	int64_t life_ns = thread->end - thread->start;
	int64_t running_ns = life_ns - add_ns(thread->in_line_ns, thread->blocked_ns);
	return (struct states){ life_ns, GREATER(running_ns, 0), thread->in_line_ns,
				thread->blocked_ns };
}

static struct states states_of_all(const struct profile_totals *totals)
{
	struct states all = { 0 };
	for (uint32_t i = 0; i < totals->threads.count; i++) {
		struct states one = states_of(&MAP_ROWS(&totals->threads, struct thread_sum)[i]);
		all = (struct states){ add_ns(all.life_ns, one.life_ns),
				       add_ns(all.running_ns, one.running_ns),
				       add_ns(all.in_line_ns, one.in_line_ns),
				       add_ns(all.blocked_ns, one.blocked_ns) };
	}
	return all;
}

int64_t profile_effort_ns(const struct profile_totals *totals)
{
	static const enum wait_kind costly[] = { WAIT_LOCK, WAIT_FILE, WAIT_SLEEP,
						 WAIT_PAGE_FAULT };
	if (totals->catalog->weight.name)
		return totals->run.sampled_ns;
	int64_t ns = GREATER(totals->run.cpu_ns, totals->run.sampled_ns);
	for (size_t i = 0; i < ARRAY_SIZE(costly); i++)
		ns = add_ns(ns, totals->run.blocked_ns[costly[i]]);
	return GREATER(ns, totals->run.wall_ns);
}

/** Such as " (lock 40%, sleep 30%)". */
static void append_kinds(char **text, const struct run_sum *run, int64_t life_ns)
{
	unsigned named = 0;
	for (int count = 0; count < KINDS_NAMED_MAX; count++) {
		unsigned most = WAIT_CORE; // Which is never blocked.
		for (unsigned kind = 0; kind < WAIT_KINDS; kind++)
			most = !(named & 1u << kind) &&
					       run->blocked_ns[kind] > run->blocked_ns[most] ?
				       kind :
				       most;
		double share = share_of(run->blocked_ns[most], life_ns);
		if (share < SHARE_NAMED_MIN)
			break;
		format_append(text, "%s%s %s", named ? ", " : " (", wait_kind_names[most],
			      show_share(share).text);
		named |= 1u << most;
	}
	format_append(text, "%s", named ? ")" : "");
}

// Another tool's profile may say neither.
static bool knows_wall_time(const struct run_sum *run)
{
	return !(run->lacks & LACKS_WALL_TIME);
}

static bool knows_cpu_time(const struct profile_totals *totals)
{
	return totals->run.cpu_ns ||
	       !(totals->catalog->weight.name || totals->run.lacks & LACKS_PEAK);
}

/** Such as "2 s of wall time and 3 s of CPU time, on 4 threads; 3,000 samples"; or NULL. */
static char *tell_totals(const struct profile_totals *totals)
{
	const struct run_sum *run = &totals->run;
	const struct catalog *catalog = totals->catalog;
	bool is_counted = catalog->weight.name && run->samples == run->sampled_ns;
	AUTO_FREE char *weight = profile_tell_weight(catalog, run->sampled_ns);
	char *text =
		knows_wall_time(run) ? format("%s of wall time", show_ns(run->wall_ns).text) : NULL;
	if (knows_cpu_time(totals))
		format_append(&text, "%s%s of CPU time", text ? " and " : "",
			      show_ns(run->cpu_ns).text);
	if (catalog->weight.name)
		format_append(&text, "%s%s", text ? " and " : "", weight);
	if ((totals->threads.count || !totals->heap.count) && !(run->lacks & LACKS_THREADS))
		format_append(&text, ", on %s thread%s", show_count(totals->threads.count).text,
			      plural(totals->threads.count));
	if (profile_has(totals, ACTIVITY_SAMPLE) && !is_counted &&
	    !(run->lacks & LACKS_SAMPLE_COUNTS))
		format_append(&text, "; %s sample%s", show_count(run->samples).text,
			      plural((uint64_t)run->samples));
	if (catalog->weight.name)
		format_append(&text, ". The profile has no CPU times, so the tables show %s.",
			      is_counted ? "counts" : weight_name(catalog, catalog->weight));
	return text;
}

char *profile_headline(const struct profile_totals *totals)
{
	const struct run_sum *run = &totals->run;
	char *text = tell_totals(totals);
	if (profile_has(totals, ACTIVITY_ALLOCATION)) {
		AUTO_FREE char *heap = profile_heap_headline(totals);
		format_append(&text, "%s%s", text ? "\n" : "", heap);
	}
	struct states all = states_of_all(totals);
	if (!profile_has(totals, ACTIVITY_WAIT) || !all.life_ns)
		return text;
	format_append(&text, "\nThe threads' time: %s running, %s in line for a core, %s blocked",
		      show_share(share_of(all.running_ns, all.life_ns)).text,
		      show_share(share_of(all.in_line_ns, all.life_ns)).text,
		      show_share(share_of(all.blocked_ns, all.life_ns)).text);
	append_kinds(&text, run, all.life_ns);
	return text;
}

static void add_crowding(struct table *table, const struct profile_totals *totals,
			 struct states all)
{
	double share = share_of(all.in_line_ns, add_ns(all.in_line_ns, all.running_ns));
	if (share < CROWDED_SHARE || !totals->run.cores)
		return;
	// The cores' time that the program did not use went to others, or nobody wanted it.
	double used = share_of(all.running_ns, totals->run.wall_ns) / (double)totals->run.cores;
	table_add_finding(
		table,
		(struct finding){
			.tone = TONE_NEUTRAL,
			.kind = "crowded",
			.row = 0,
			.weight = share,
			.figure = show_share(share),
			.measure = "of ready time",
			.rest = table_format(
				table,
				"Threads stood in line for a core for %s, and used %s of the %s core%s.",
				show_ns(all.in_line_ns).text, show_share(LESSER(used, 1)).text,
				show_count(totals->run.cores).text,
				plural((uint64_t)totals->run.cores)) });
}

static void put_states(struct table *table, bool known, struct states states)
{
	table_put_known(table, known, states.running_ns);
	table_put_known(table, known, states.in_line_ns);
	table_put_known(table, known, states.blocked_ns);
}

static int by_work(const void *left, const void *right)
{
	const struct thread_sum *a = left, *b = right;
	return a->sampled_ns != b->sampled_ns ? COMPARE(b->sampled_ns, a->sampled_ns) :
						COMPARE(a->track, b->track);
}

void profile_tabulate_states(const struct profile_totals *totals,
			     const struct profile_table_options *options, struct result *result)
{
	const struct run_sum *run = &totals->run;
	bool has_waits = profile_has(totals, ACTIVITY_WAIT);
	struct states all = states_of_all(totals);
	struct table *table = RESULT_ADD_TABLE(result, "program", program_columns);
	table->for_programs = true;
	table_put_known(table, knows_wall_time(run), run->wall_ns);
	table_put_known(table, knows_cpu_time(totals), run->cpu_ns);
	table_put_integer(table, run->sampled_ns);
	table_put_integer(table, run->samples);
	table_put_known(table, !(run->lacks & LACKS_THREADS), totals->threads.count);
	table_put_known(table, run->cores, run->cores);
	put_states(table, has_waits, all);
	if (has_waits)
		add_crowding(table, totals, all);
	profile_reweigh(totals, table);

	table = RESULT_ADD_TABLE(result, "states", state_columns);
	table->for_programs = !has_waits;
	size_t count = run->lacks & LACKS_THREADS ? 0 : totals->threads.count;
	AUTO_FREE struct thread_sum *threads = allocate(count, sizeof(*threads));
	for (size_t i = 0; i < count; i++)
		threads[i] = MAP_ROWS(&totals->threads, struct thread_sum)[i];
	qsort(threads, count, sizeof(*threads), by_work);
	count = table_limit(table, count, options->top_of_others);
	for (size_t i = 0; i < count; i++) {
		table_put_thread(table, totals->catalog, (uint32_t)threads[i].track);
		table_put_known(table, has_waits, states_of(&threads[i]).life_ns);
		put_states(table, has_waits, states_of(&threads[i]));
		table_put_integer(table, threads[i].sampled_ns);
	}
	profile_reweigh(totals, table);
}
