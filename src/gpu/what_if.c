/* What the run would gain from faster kernels or copies. */
#include "gpu/replay.h"

#include "trace/finding.h"

#define GAIN_OF_NOTE 0.01
#define KERNELS_TRIED 5 // Of those with most time in all, and of those with most on the path.
#define OUTLIER_FACTOR 10 // A launch this many times the mean of the others is an outlier.

/** All operations of a kind, or the kernels with one name. */
struct target {
	unsigned kind;
	uint32_t name; // Or NONE.
	int64_t count, total_ns, longest_ns, path_ns;
	struct gpu_gain halved, instant;
	bool untimed; // Some of it has no device times.
	bool chosen;
};

struct targets {
	VECTOR(struct target);
};

struct trial {
	const struct gpu_work *work;
	const struct target *target;
	bool halves; // Otherwise it takes no time at all.
};

static int64_t time_saved(uint32_t index, const void *context)
{
	const struct trial *trial = context;
	const struct gpu_op *op = &trial->work->ops.items[index];
	bool is_in = op->kind == trial->target->kind &&
		     (trial->target->name == NONE ||
		      catalog_site(trial->work->catalog, op->site)->name == trial->target->name);
	return is_in ? op_ns(op) >> trial->halves : 0;
}

static void try_target(const struct gpu_replay *replay, struct target *target)
{
	target->halved.known = target->instant.known = !target->untimed;
	if (target->untimed || (target->path_ns <= 0 && !gpu_work_is_partial(replay->work)))
		return;
	target->halved =
		gpu_replay_gain(replay, time_saved, &(struct trial){ replay->work, target, true });
	target->instant =
		gpu_replay_gain(replay, time_saved, &(struct trial){ replay->work, target, false });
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
	if (a->halved.least_ns != b->halved.least_ns)
		return COMPARE(b->halved.least_ns, a->halved.least_ns);
	return a->total_ns != b->total_ns ? COMPARE(b->total_ns, a->total_ns) :
					    COMPARE(b->name, a->name);
}

static int by_path(const void *left, const void *right)
{
	const struct target *a = left, *b = right;
	return a->path_ns != b->path_ns ? COMPARE(b->path_ns, a->path_ns) : by_gain(a, b);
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
	bool known = target->halved.known;
	table_put_known(table, !target->untimed, target->total_ns);
	table_put_known(table, known, target->halved.least_ns);
	table_put_real(table,
		       known ? (double)target->halved.least_ns / (double)gpu_replay_span(replay) :
			       __builtin_nan(""));
	table_put_known(table, target->instant.known, target->instant.least_ns);
	if (target->untimed)
		table_put_string(table, "it has no device times");
	else if (!known)
		table_put_formatted(table, format("%s to %s, by waits of unknown cause",
						  show_ns(target->halved.least_ns).text,
						  show_ns(target->halved.most_ns).text));
	else if (!target->halved.least_ns && target->path_ns <= 0 && target->halved.most_ns)
		table_put_formatted(table, format("up to %s, by waits of unknown cause",
						  show_ns(target->halved.most_ns).text));
	else if (!target->halved.least_ns)
		table_put_string(table, target->path_ns > 0 ? "something else takes as long" :
							      "the run does not wait for it");
	else if (rests_on_outlier(target))
		table_put_formatted(table, describe_outlier(target));
	else
		table_put_null(table);
}

/** For the first row that names a kernel, if it gains enough. */
static void add_finding(struct table *table, const struct gpu_replay *replay,
			const struct target *target)
{
	double share = (double)target->halved.least_ns / (double)gpu_replay_span(replay);
	if (table->findings.count || target->name == NONE || !(share >= GAIN_OF_NOTE))
		return;
	AUTO_FREE char *outlier = describe_outlier(target);
	struct finding finding = {
		.tone = TONE_GAIN,
		.subject = catalog_string(replay->work->catalog, target->name).data,
		.gain = { .share = share, .has_wall_ns = true, .wall_ns = target->halved.least_ns },
		.row = table_rows(table) - 1,
		.weight = share / 2, // Unlike waste, it has no known fix.
		.figure = show_share(share),
		.measure = "to gain",
		.lead = "Halving the time of kernel ",
		.rest = table_format(table, " would end the run %s%s sooner%s%s.",
				     target->halved.known ? "" : "at least ",
				     show_ns(target->halved.least_ns).text,
				     rests_on_outlier(target) ? ", but " : "",
				     rests_on_outlier(target) ? outlier : ""),
	};
	table_add_finding(table, finding);
}

static void list_targets(const struct gpu_replay *replay, struct targets *kernels,
			 struct target kinds[OP_KINDS])
{
	const struct gpu_work *work = replay->work;
	CLEANUP(lvr_intern_deinit) struct intern names = { 0 };
	AUTO_FREE uint32_t *of_site =
		allocate(intern_count(&work->catalog->sites), sizeof(*of_site)); // Plus 1.
	for (const struct gpu_op *op = work->ops.items; op < work->ops.items + work->ops.count;
	     op++) {
		if (op->migrated || (op->call == NONE && op->queue == NONE))
			continue;
		count_op(&kinds[op->kind], op);
		if (op->kind != OP_KERNEL)
			continue;
		if (!of_site[op->site]) {
			uint32_t name = catalog_site(work->catalog, op->site)->name;
			struct target *target = KEYED(kernels, &names, name);
			target->kind = OP_KERNEL;
			target->name = name;
			add_to(&target->path_ns, replay->kernel_path_ns[op->site]);
			of_site[op->site] = (uint32_t)(target - kernels->items) + 1;
		}
		count_op(&kernels->items[of_site[op->site] - 1], op);
	}
}

static void choose_targets(const struct gpu_replay *replay, struct targets *ret)
{
	struct target kinds[OP_KINDS] = { 0 };
	list_targets(replay, ret, kinds);
	kinds[OP_KERNEL].count *= ret->count > 1; // It would repeat the only kernel's row.
	VECTOR_SORT(ret, by_path);
	for (size_t i = 0; i < ret->count && i < KERNELS_TRIED; i++)
		ret->items[i].chosen = ret->items[i].path_ns > 0;
	VECTOR_SORT(ret, by_gain);
	size_t kept = 0;
	for (size_t i = 0; i < ret->count; i++) {
		if (i < KERNELS_TRIED || ret->items[i].chosen)
			ret->items[kept++] = ret->items[i];
	}
	ret->count = kept;
	for (unsigned kind = OP_H2D; kind <= OP_MEMSET; kind++) {
		kinds[kind].kind = kind;
		kinds[kind].name = NONE;
		kinds[kind].path_ns = replay->path_ns[kind];
		if (kinds[kind].count && kinds[kind].total_ns)
			VECTOR_PUSH(ret, kinds[kind]);
	}
}

const struct table *gpu_tabulate_what_if(const struct gpu_replay *replay, size_t top,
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
	struct targets targets = { 0 };
	choose_targets(replay, &targets);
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
