#include "gpu/replay.h"

#include "trace/finding.h"

#define SKEW_NS 2000 // By which the clocks of host and device may disagree.
#define GAIN_OF_NOTE 0.01
#define KERNELS_TRIED 5

// An edge's label is the number of the operation that took its time, or one of these.
#define IN_API GRAPH_NONE
#define IN_HOST (GRAPH_NONE - 1)

struct builder {
	const struct gpu_op *ops;
	struct graph *graph;
	uint32_t *thread_ends; // Each one's last moment so far, or 0.
	uint32_t *track_ends;
	VECTOR(uint32_t) queues; // The tracks that have work.
	uint64_t *scopes; // Of each track.
};

static int64_t time_of(const struct builder *builder, uint32_t moment)
{
	return builder->graph->times.items[moment];
}

/** The next moment comes after `from`. If it is not the last thing awaited, by `ns` at least. */
static void follow(struct builder *builder, uint32_t from, uint32_t label, int64_t ns)
{
	graph_add_edge(builder->graph, (struct graph_edge){ ns, from, label });
}

/** The same, unless the trace shows that it did not wait for that. */
static void follow_if_over(struct builder *builder, uint32_t from, int64_t time)
{
	if (from && time_of(builder, from) <= time + SKEW_NS)
		follow(builder, from, IN_API, 0);
}

static bool is_modelled(const struct gpu_call *call, const struct gpu_op *op)
{
	bool deferred = op->kind == OP_FREE && op->start > call->end;
	return !op->enqueued && !deferred && op->kind != OP_OTHER;
}

/** Returns its end. `before` is the end of the last that the call waited for, or 0. */
static uint32_t add_op(struct builder *builder, const struct gpu_call *call, uint32_t called,
		       uint32_t before, uint32_t index)
{
	const struct gpu_op *op = &builder->ops[index];
	follow(builder, called, IN_API, call->blocking ? 0 : call->end - call->start);
	follow_if_over(builder, before, op->start);
	if (op->on_queue || op->superseded)
		follow_if_over(builder, builder->track_ends[op->track], op->start);
	follow(builder, graph_add_moment(builder->graph, op->start), index, 0);
	uint32_t end = graph_add_moment(builder->graph, op->end);

	if (!builder->track_ends[op->track])
		VECTOR_PUSH(&builder->queues, op->track);
	builder->track_ends[op->track] = end;
	builder->scopes[op->track] = op->id.scope;
	return end;
}

static void add_call(struct builder *builder, const struct gpu_call *call)
{
	const struct gpu_op *ops = builder->ops;
	follow(builder, builder->thread_ends[call->thread], IN_HOST, 0);
	uint32_t called = graph_add_moment(builder->graph, call->start), awaited = 0, staging = 0;

	// What it waits for comes before its own work, if it has any.
	if (call->blocking == BLOCKS_FOR_EARLIER_WORK) {
		int64_t until = call->first_op == NONE ?
					call->end :
					LESSER(call->end, ops[call->first_op].start);
		int64_t over = call->start;
		follow(builder, called, IN_API, 0);
		for (size_t i = 0; i < builder->queues.count; i++) {
			uint32_t queue = builder->queues.items[i], end = builder->track_ends[queue];
			if (builder->scopes[queue] == call->id.scope &&
			    time_of(builder, end) <= until + SKEW_NS) {
				follow(builder, end, IN_API, 0);
				over = GREATER(over, time_of(builder, end));
			}
		}
		called = graph_add_moment(builder->graph, over);
	}
	for (uint32_t i = call->first_op; i != NONE; i = ops[i].next) {
		if (!is_modelled(call, &ops[i]))
			continue;
		uint32_t end = add_op(builder, call, called, awaited, i);
		// An "async" copy from pageable memory holds its caller up too.
		if ((call->blocking || op_is_copy(&ops[i])) && ops[i].end <= call->end + SKEW_NS)
			awaited = end;
		else if (op_is_copy(&ops[i]) && ops[i].start < call->end)
			staging = end;
	}
	follow(builder, called, IN_API, 0);
	// It returns once the last of the data is under way.
	if (staging)
		graph_add_edge(builder->graph, *graph_critical_edge(builder->graph, staging));
	follow_if_over(builder, awaited, call->end);
	builder->thread_ends[call->thread] = graph_add_moment(builder->graph, call->end);
}

void gpu_replay_init(struct gpu_replay *replay, const struct gpu_work *work)
{
	*replay = (struct gpu_replay){ .work = work };
	uint32_t threads = intern_count(&work->threads),
		 tracks = catalog_track_count(work->catalog);
	AUTO_FREE uint32_t *ends = allocate(threads + tracks + 1, sizeof(*ends));
	AUTO_FREE uint64_t *scopes = allocate(tracks, sizeof(*scopes));
	struct builder builder = { .ops = work->ops.items,
				   .graph = &replay->graph,
				   .thread_ends = ends,
				   .track_ends = ends + threads,
				   .scopes = scopes };

	int64_t last = work->roots.count ? work->calls.items[work->roots.items[0]].start : 0;
	graph_add_moment(builder.graph, last);
	for (size_t i = 0; i < work->roots.count; i++)
		add_call(&builder, &work->calls.items[work->roots.items[i]]);
	follow(&builder, 0, IN_HOST, 0);
	for (uint32_t i = 0; i < threads + tracks; i++) {
		if (ends[i]) {
			follow(&builder, ends[i], IN_HOST, 0);
			last = GREATER(last, time_of(&builder, ends[i]));
		}
	}
	graph_add_moment(builder.graph, last);
	free(builder.queues.items);
}

struct speedup {
	const struct gpu_op *ops;
	const int64_t *less_ns; // By operation.
};

/** An edge may be only the first part of its operation. */
static int64_t shortening(const struct graph_edge *edge, const void *context)
{
	const struct speedup *speedup = context;
	if (edge->label == IN_HOST)
		return 0;
	int64_t whole_ns = op_ns(&speedup->ops[edge->label]),
		less_ns = speedup->less_ns[edge->label];
	return edge->ns >= whole_ns || edge->ns < 0 ?
		       less_ns :
		       (int64_t)((double)less_ns * (double)edge->ns / (double)whole_ns);
}

int64_t gpu_replay_gain(const struct gpu_replay *replay, const int64_t *less_ns)
{
	return graph_gain(&replay->graph, shortening,
			  &(struct speedup){ replay->work->ops.items, less_ns });
}

static void tabulate_path(const struct gpu_replay *replay, struct result *result)
{
	static const struct column columns[] = {
		{ "kind", "critical path", UNIT_PLAIN, 0, 0 },
		{ "total_ns", "time", UNIT_NS, 0, 0 },
		{ "share", "share", UNIT_SHARE, 0, 0 },
	};
	enum { PATH_API = OP_KINDS, PATH_HOST, PATH_KINDS };
	int64_t totals[PATH_KINDS] = { 0 };
	for (uint32_t moment = (uint32_t)replay->graph.times.count - 1; moment;) {
		const struct graph_edge *edge = graph_critical_edge(&replay->graph, moment);
		unsigned kind = edge->label == IN_API  ? PATH_API :
				edge->label == IN_HOST ? PATH_HOST :
							 replay->work->ops.items[edge->label].kind;
		__builtin_add_overflow(totals[kind], edge->ns, &totals[kind]);
		moment = edge->from;
	}

	struct table *table = RESULT_ADD_TABLE(result, "critical_path", columns);
	for (unsigned kind = 0; kind < PATH_KINDS; kind++) {
		if (totals[kind] <= 0)
			continue;
		table_put_text(table, str_from(kind == PATH_HOST ? "host" :
					       kind == PATH_API	 ? "api" :
								   op_kind_names[kind]));
		table_put_integer(table, totals[kind]);
		table_put_real(table, (double)totals[kind] / (double)gpu_replay_span(replay));
	}
}

/** All operations of a kind, or the kernels with one name. */
struct target {
	unsigned kind;
	uint32_t name; // Or NONE.
	int64_t total_ns, halved_ns, instant_ns;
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
	AUTO_FREE int64_t *less = allocate(work->ops.count, sizeof(*less));
	for (size_t i = 0; i < work->ops.count; i++)
		less[i] = is_in(work, &work->ops.items[i], target) ? op_ns(&work->ops.items[i]) : 0;
	target->instant_ns = gpu_replay_gain(replay, less);
	for (size_t i = 0; i < work->ops.count; i++)
		less[i] /= 2;
	target->halved_ns = gpu_replay_gain(replay, less);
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
	table_put_integer(table, target->total_ns);
	table_put_integer(table, target->halved_ns);
	table_put_real(table, (double)target->halved_ns / (double)gpu_replay_span(replay));
	table_put_integer(table, target->instant_ns);
}

/** For the first row that names a kernel, if it gains enough. */
static void add_finding(struct table *table, const struct gpu_replay *replay,
			const struct target *target)
{
	double share = (double)target->halved_ns / (double)gpu_replay_span(replay);
	if (table->findings.count || target->name == NONE || !(share >= GAIN_OF_NOTE))
		return;
	struct finding finding = {
		.tone = TONE_GAIN,
		.subject = catalog_string(replay->work->catalog, target->name).data,
		.gain = { .share = share, .has_wall_ns = true, .wall_ns = target->halved_ns },
		.row = table_rows(table) - 1,
		.weight = share / 2, // Unlike waste, it has no known fix.
		.figure = show_share(share),
		.measure = "to gain",
		.lead = "Halving the time of kernel ",
		.rest = table_format(table, " would end the run %s sooner.",
				     show_ns(target->halved_ns).text),
	};
	table_add_finding(table, finding);
}

static void tabulate_what_if(const struct gpu_replay *replay, size_t top, struct result *result)
{
	static const struct column columns[] = {
		{ "kind", NULL, UNIT_PLAIN, 0, 0 },
		{ "target", "what if", UNIT_PLAIN, COLUMN_ELASTIC, 0 },
		{ "total_ns", "takes", UNIT_NS, 0, 0 },
		{ "saving_ns", "2x faster saves", UNIT_NS, 0, 0 },
		{ "gain", "of the run", UNIT_SHARE, 0, 0 },
		{ "most_saving_ns", "at most", UNIT_NS, 0, 0 },
	};
	const struct gpu_work *work = replay->work;
	CLEANUP(lvr_intern_deinit) struct intern names = { 0 };
	VECTOR(struct target) targets = { 0 };
	int64_t totals[OP_KINDS] = { 0 };
	for (const struct gpu_op *op = work->ops.items; op < work->ops.items + work->ops.count;
	     op++) {
		if (op->enqueued || op->call == NONE)
			continue;
		add_to(&totals[op->kind], op_ns(op));
		if (op->kind != OP_KERNEL)
			continue;
		uint32_t name = catalog_site(work->catalog, op->site)->name;
		struct target *target = KEYED(&targets, &names, name);
		target->kind = OP_KERNEL;
		target->name = name;
		add_to(&target->total_ns, op_ns(op));
	}
	VECTOR_SORT(&targets, by_gain);
	totals[OP_KERNEL] *= targets.count > 1;
	targets.count = LESSER(targets.count, KERNELS_TRIED);
	for (unsigned kind = OP_H2D; kind <= OP_MEMSET; kind++) {
		if (totals[kind])
			VECTOR_PUSH(&targets, (struct target){ .kind = kind,
							       .name = NONE,
							       .total_ns = totals[kind] });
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
}

void gpu_tabulate_replay(const struct gpu_replay *replay, size_t top, struct result *result)
{
	tabulate_path(replay, result);
	tabulate_what_if(replay, top, result);
}
