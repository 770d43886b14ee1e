#include "gpu/replay.h"

#include "trace/finding.h"

#define GAIN_OF_NOTE 0.01
#define NAME_SHOWN 60
#define KERNELS_TRIED 5
#define DOUBT_MAX 0.02 // Of the run: how far unknown waits may move a gain that is given.
#define OUTLIER_FACTOR 10 // A launch this many times the mean of the others is an outlier.

struct speedup {
	const struct gpu_op *ops;
	const int64_t *less_ns; // By operation.
	bool pinned; // Whether waits of unknown cause end when they did.
};

/** An edge may be only the first part of its operation. */
static int64_t shortening(const struct graph_edge *edge, const void *context)
{
	const struct speedup *speedup = context;
	if (edge->label >= PINNED)
		return edge->label == PINNED && !speedup->pinned ? GRAPH_NS_MAX : 0;
	int64_t whole_ns = op_ns(&speedup->ops[edge->label]),
		less_ns = speedup->less_ns[edge->label];
	return edge->ns >= whole_ns || edge->ns < 0 ?
		       less_ns :
		       (int64_t)((double)less_ns * (double)edge->ns / (double)whole_ns);
}

int64_t gpu_replay_gain(const struct gpu_replay *replay, const int64_t *less_ns)
{
	struct speedup speedup = { replay->work->ops.items, less_ns, true };
	int64_t least = graph_gain(&replay->waits.graph, shortening, &speedup);
	if (!replay->waits.unknown)
		return least;
	speedup.pinned = false;
	int64_t most = graph_gain(&replay->waits.graph, shortening, &speedup);
	return (double)(most - least) > DOUBT_MAX * (double)gpu_replay_span(replay) ? GAIN_UNKNOWN :
										      least;
}

/** The start of a kernel's name, which templates make very long, with no control characters. */
static char *short_name(const char *name)
{
	size_t size = 0;
	while (size < NAME_SHOWN && name[size] >= ' ' && name[size] <= '~')
		size++;
	return format("%.*s%s", (int)size, name, name[size] ? "..." : "");
}

enum { PATH_API = OP_KINDS, PATH_HOST, PATH_UNKNOWN, PATH_KINDS };

/** Which side the run waits for most, to be freed. */
static char *name_bottleneck(const int64_t *totals, int64_t span)
{
	static const char *const words[] = {
		"The device is the bottleneck: kernels are",
		"Transfers are the bottleneck: copies are",
		"The host is the bottleneck: its code and calls are",
		"The bottleneck is not known: waits of unknown cause are"
	};
	const double sides[] = {
		(double)totals[OP_KERNEL] + (double)totals[OP_MEMSET] + (double)totals[OP_D2D],
		(double)totals[OP_H2D] + (double)totals[OP_D2H] + (double)totals[OP_OTHER],
		(double)totals[PATH_HOST] + (double)totals[PATH_API] + (double)totals[OP_ALLOC] +
			(double)totals[OP_FREE],
		(double)totals[PATH_UNKNOWN],
	};
	size_t most = 0;
	for (size_t i = 1; i < ARRAY_SIZE(sides); i++)
		most = sides[i] > sides[most] ? i : most;
	return span > 0 ? format("%s %s of the critical path.", words[most],
				 show_share(sides[most] / (double)span).text) :
			  format("%s", "");
}

static char *tabulate_path(const struct gpu_replay *replay, struct result *result)
{
	static const struct column columns[] = {
		{ "kind", "critical path", UNIT_PLAIN, 0, 0 },
		{ "total_ns", "time", UNIT_NS, 0, 0 },
		{ "share", "share", UNIT_SHARE, 0, 0 },
	};
	int64_t totals[PATH_KINDS] = { 0 };
	for (uint32_t moment = (uint32_t)replay->waits.graph.times.count - 1; moment;) {
		const struct graph_edge *edge = graph_critical_edge(&replay->waits.graph, moment);
		unsigned kind = edge->label == IN_API  ? PATH_API :
				edge->label == IN_HOST ? PATH_HOST :
				edge->label >= PINNED  ? PATH_UNKNOWN :
							 replay->work->ops.items[edge->label].kind;
		__builtin_add_overflow(totals[kind], edge->ns, &totals[kind]);
		moment = edge->from;
	}

	struct table *table = RESULT_ADD_TABLE(result, "critical_path", columns);
	for (unsigned kind = 0; kind < PATH_KINDS; kind++) {
		if (totals[kind] <= 0)
			continue;
		table_put_text(table, str_from(kind == PATH_HOST    ? "host" :
					       kind == PATH_UNKNOWN ? "unknown" :
					       kind == PATH_API	    ? "api" :
								      op_kind_names[kind]));
		table_put_integer(table, totals[kind]);
		table_put_real(table, (double)totals[kind] / (double)gpu_replay_span(replay));
	}
	char *verdict = name_bottleneck(totals, gpu_replay_span(replay));
	if (*verdict && replay->work->ops.count)
		table_add_finding(table, (struct finding){ .tone = TONE_CAUSE,
							   .row = FINDING_NO_ROW,
							   .weight = 1,
							   .lead = verdict });
	return verdict;
}

/** All operations of a kind, or the kernels with one name. */
struct target {
	unsigned kind;
	uint32_t name; // Or NONE.
	int64_t total_ns, halved_ns, instant_ns;
	int64_t count, longest_ns;
	bool untimed; // Some of it has no device times.
};

static bool is_in(const struct gpu_work *work, const struct gpu_op *op, const struct target *target)
{
	return op->kind == target->kind &&
	       (target->name == NONE ||
		catalog_site(work->catalog, op->site)->name == target->name);
}

static void try_target(const struct gpu_replay *replay, struct target *target)
{
	const struct gpu_work *work = replay->work;
	target->halved_ns = target->instant_ns = GAIN_UNKNOWN;
	if (target->untimed)
		return;
	AUTO_FREE int64_t *less = allocate(work->ops.count, sizeof(*less));
	for (size_t i = 0; i < work->ops.count; i++)
		less[i] = is_in(work, &work->ops.items[i], target) ? op_ns(&work->ops.items[i]) : 0;
	target->instant_ns = gpu_replay_gain(replay, less);
	for (size_t i = 0; i < work->ops.count; i++)
		less[i] /= 2;
	target->halved_ns = gpu_replay_gain(replay, less);
}

/** Whether one launch, such as a first that compiles, has most of the time. */
static bool rests_on_outlier(const struct target *target)
{
	int64_t others_ns = target->total_ns - target->longest_ns;
	return target->count > 2 && target->longest_ns > others_ns &&
	       target->longest_ns / OUTLIER_FACTOR > others_ns / (target->count - 1);
}

static char *describe_outlier(const struct target *target)
{
	return format("one launch of %s takes %s of its %s", show_count(target->count).text,
		      show_ns(target->longest_ns).text, show_ns(target->total_ns).text);
}

static void count_op(struct target *target, const struct gpu_op *op)
{
	target->untimed |= op->enqueued;
	target->count++;
	target->longest_ns = GREATER(target->longest_ns, op_ns(op));
	add_to(&target->total_ns, op_ns(op));
}

static int by_gain(const void *left, const void *right)
{
	const struct target *a = left, *b = right;
	if (a->halved_ns != b->halved_ns)
		return COMPARE(b->halved_ns, a->halved_ns);
	return a->total_ns != b->total_ns ? COMPARE(b->total_ns, a->total_ns) :
					    COMPARE(b->name, a->name);
}

static void put_target(struct table *table, const struct gpu_replay *replay,
		       const struct target *target)
{
	static const char *const plurals[OP_KINDS] = { [OP_H2D] = "all uploads",
						       [OP_KERNEL] = "all kernels",
						       [OP_D2H] = "all downloads",
						       [OP_D2D] = "all copies on the device",
						       [OP_MEMSET] = "all memsets" };
	table_put_text(table, str_from(op_kind_names[target->kind]));
	table_put_text(table, target->name == NONE ?
				      str_from(plurals[target->kind]) :
				      catalog_string(replay->work->catalog, target->name));
	bool known = target->halved_ns != GAIN_UNKNOWN;
	table_put_known(table, !target->untimed, target->total_ns);
	table_put_known(table, known, target->halved_ns);
	table_put_real(table, known ? (double)target->halved_ns / (double)gpu_replay_span(replay) :
				      __builtin_nan(""));
	table_put_known(table, target->instant_ns != GAIN_UNKNOWN, target->instant_ns);
	if (target->untimed)
		table_put_string(table, "it has no device times");
	else if (!known)
		table_put_string(table, "it depends on a wait of unknown cause");
	else if (rests_on_outlier(target))
		table_put_formatted(table, describe_outlier(target));
	else
		table_put_null(table);
}

/** For the first row that names a kernel, if it gains enough. */
static void add_finding(struct table *table, const struct gpu_replay *replay,
			const struct target *target)
{
	double share = (double)target->halved_ns / (double)gpu_replay_span(replay);
	if (table->findings.count || target->name == NONE || !(share >= GAIN_OF_NOTE))
		return;
	AUTO_FREE char *outlier = describe_outlier(target);
	struct finding finding = {
		.tone = TONE_GAIN,
		.subject = catalog_string(replay->work->catalog, target->name).data,
		.gain = { .share = share, .has_wall_ns = true, .wall_ns = target->halved_ns },
		.row = table_rows(table) - 1,
		.weight = share / 2, // Unlike waste, it has no known fix.
		.figure = show_share(share),
		.measure = "to gain",
		.lead = "Halving the time of kernel ",
		.rest = table_format(table, " would end the run %s sooner%s%s.",
				     show_ns(target->halved_ns).text,
				     rests_on_outlier(target) ? ", but " : "",
				     rests_on_outlier(target) ? outlier : ""),
	};
	table_add_finding(table, finding);
}

static const struct table *tabulate_what_if(const struct gpu_replay *replay, size_t top,
					    struct result *result)
{
	static const struct column columns[] = {
		{ "kind", NULL, UNIT_PLAIN, 0, 0 },
		{ "target", "what if", UNIT_PLAIN, COLUMN_ELASTIC, 0 },
		{ "total_ns", "takes", UNIT_NS, 0, 0 },
		{ "saving_ns", "2x faster saves", UNIT_NS, 0, 0 },
		{ "gain", "of the run", UNIT_SHARE, 0, 0 },
		{ "most_saving_ns", "at most", UNIT_NS, 0, 0 },
		{ "note", "note", UNIT_PLAIN, COLUMN_QUIET | COLUMN_ELASTIC, 0 },
	};
	const struct gpu_work *work = replay->work;
	CLEANUP(lvr_intern_deinit) struct intern names = { 0 };
	VECTOR(struct target) targets = { 0 };
	struct target kinds[OP_KINDS] = { 0 };
	for (const struct gpu_op *op = work->ops.items; op < work->ops.items + work->ops.count;
	     op++) {
		if (op->migrated || (op->call == NONE && op->queue == NONE))
			continue;
		count_op(&kinds[op->kind], op);
		if (op->kind != OP_KERNEL)
			continue;
		uint32_t name = catalog_site(work->catalog, op->site)->name;
		struct target *target = KEYED(&targets, &names, name);
		target->kind = OP_KERNEL;
		target->name = name;
		count_op(target, op);
	}
	VECTOR_SORT(&targets, by_gain);
	kinds[OP_KERNEL].count *= targets.count > 1;
	targets.count = LESSER(targets.count, KERNELS_TRIED);
	for (unsigned kind = OP_H2D; kind <= OP_MEMSET; kind++) {
		kinds[kind].kind = kind;
		kinds[kind].name = NONE;
		if (kinds[kind].count && kinds[kind].total_ns)
			VECTOR_PUSH(&targets, kinds[kind]);
	}
	for (size_t i = 0; i < targets.count; i++)
		try_target(replay, &targets.items[i]);
	VECTOR_SORT(&targets, by_gain);

	struct table *table = RESULT_ADD_TABLE(result, "what_if", columns);
	for (size_t i = 0, rows = table_limit(table, targets.count, top); i < rows; i++) {
		put_target(table, replay, &targets.items[i]);
		add_finding(table, replay, &targets.items[i]);
	}
	free(targets.items);
	return table;
}

char *gpu_tabulate_replay(const struct gpu_replay *replay, size_t top, struct result *result)
{
	char *verdict = tabulate_path(replay, result);
	const struct table *table = tabulate_what_if(replay, top, result);
	if (table->findings.count) {
		const struct finding *best = table->findings.items;
		AUTO_FREE char *name = short_name(best->subject);
		format_append(&verdict, " %s%s%s", best->lead, name, best->rest);
	}
	return verdict;
}
