#include "gpu/replay.h"

#include "trace/finding.h"

#define DOUBT_MAX 0.02 // Of the run: how far unknown waits may move a gain that is given.

struct speedup {
	const struct gpu_work *work;
	int64_t (*less_ns)(uint32_t op, const void *context);
	const void *context;
	bool with_doubts; // Whether the waits that are only suspected are real.
};

/** An edge may be only part of its operation. */
static int64_t shortening(const struct graph_edge *edge, const void *context)
{
	const struct speedup *speedup = context;
	if (edge->label >= speedup->work->ops.count)
		return edge->label == PERHAPS && !speedup->with_doubts ? GRAPH_NS_MAX : 0;
	int64_t less_ns = speedup->less_ns(edge->label, speedup->context);
	int64_t whole_ns = less_ns ? op_ns(&speedup->work->ops.items[edge->label]) : 0;
	return edge->ns >= whole_ns || edge->ns < 0 ?
		       less_ns :
		       (int64_t)((double)less_ns * (double)edge->ns / (double)whole_ns);
}

/** What more there may be to gain, if calls that the trace lacks were waiting for that work. */
static int64_t hidden_gain(const struct gpu_replay *replay, const struct speedup *speedup,
			   int64_t seen_ns)
{
	int64_t all_ns = 0;
	for (uint32_t op = 0; op < replay->work->ops.count; op++)
		add_to(&all_ns, speedup->less_ns(op, speedup->context));
	return GREATER(LESSER(all_ns - seen_ns, replay->path_ns[PATH_UNKNOWN]), 0);
}

struct gpu_gain gpu_replay_gain(const struct gpu_replay *replay,
				int64_t (*less_ns)(uint32_t op, const void *context),
				const void *context)
{
	struct speedup speedup = { replay->work, less_ns, context, true };
	int64_t least = graph_gain(&replay->waits.graph, shortening, &speedup), most = least;
	speedup.with_doubts = false;
	if (replay->waits.has_doubts)
		most = graph_gain(&replay->waits.graph, shortening, &speedup);
	if (gpu_work_is_partial(replay->work))
		add_to(&most, hidden_gain(replay, &speedup, most));
	return (struct gpu_gain){
		least, most, (double)(most - least) <= DOUBT_MAX * (double)gpu_replay_span(replay)
	};
}

static void add_to_path(struct gpu_replay *replay, const struct graph_edge *edge)
{
	const struct gpu_work *work = replay->work;
	// The part of the edge that is an operation or a call, and what the rest is.
	int64_t part_ns = 0;
	unsigned part = PATH_API, rest = PATH_HOST;
	if (edge->label < work->ops.count) {
		const struct gpu_op *op = &work->ops.items[edge->label];
		part_ns = LESSER(op_ns(op), edge->ns);
		part = op->kind;
		rest = PATH_API;
		add_to(&replay->kernel_path_ns[op->site], op->kind == OP_KERNEL ? part_ns : 0);
	} else if (edge->label < label_after_op(work, 0)) {
		const struct gpu_call *call =
			&work->calls.items[edge->label - label_of_call(work, 0)];
		part_ns = LESSER(call->end - call->start, edge->ns);
	} else if (edge->label < PERHAPS) {
		const struct gpu_op *op = &work->ops.items[edge->label - label_after_op(work, 0)];
		part_ns = LESSER(work->calls.items[op->call].end - op->end, edge->ns);
	} else if (edge->label != IN_HOST) {
		rest = edge->label == IN_API ? PATH_API : PATH_UNKNOWN;
	}
	__builtin_add_overflow(replay->path_ns[part], part_ns, &replay->path_ns[part]);
	__builtin_add_overflow(replay->path_ns[rest], edge->ns - part_ns, &replay->path_ns[rest]);
}

void gpu_replay_init(struct gpu_replay *replay, struct gpu_work *work)
{
	*replay =
		(struct gpu_replay){ .work = work,
				     .kernel_path_ns = allocate(intern_count(&work->catalog->sites),
								sizeof(int64_t)) };
	gpu_waits_init(&replay->waits, work);
	for (uint32_t moment = (uint32_t)replay->waits.graph.times.count - 1; moment;) {
		const struct graph_edge *edge = graph_critical_edge(&replay->waits.graph, moment);
		add_to_path(replay, edge);
		moment = edge->from;
	}
}

void gpu_replay_deinit(struct gpu_replay *replay)
{
	graph_deinit(&replay->waits.graph);
	free(replay->kernel_path_ns);
}

/** Say which side the run waits for most. */
static void name_bottleneck(struct table *table, const struct gpu_replay *replay)
{
	const int64_t *ns = replay->path_ns;
	const struct {
		const char *words;
		double ns;
	} sides[] = {
		{ "The device is the bottleneck: kernels are",
		  (double)ns[OP_KERNEL] + (double)ns[OP_MEMSET] + (double)ns[OP_D2D] },
		{ "Transfers are the bottleneck: copies are",
		  (double)ns[OP_H2D] + (double)ns[OP_D2H] + (double)ns[OP_OTHER] },
		{ "The host is the bottleneck: its code and calls are",
		  (double)ns[PATH_HOST] + (double)ns[PATH_API] + (double)ns[OP_ALLOC] +
			  (double)ns[OP_FREE] },
		{ "The bottleneck is not known: waits of unknown cause are",
		  (double)ns[PATH_UNKNOWN] },
	};
	size_t most = 0;
	for (size_t i = 1; i < ARRAY_SIZE(sides); i++)
		most = sides[i].ns > sides[most].ns ? i : most;
	struct shown share = show_share(sides[most].ns / (double)gpu_replay_span(replay));
	struct finding finding = {
		.tone = TONE_CAUSE,
		.row = FINDING_NO_ROW,
		.weight = 1,
		.figure = share,
		.measure = "of the run",
		.lead = table_format(table, "%s %s of the critical path.", sides[most].words,
				     share.text),
	};
	table_add_finding(table, finding);
}

const struct table *gpu_tabulate_path(const struct gpu_replay *replay, struct result *result)
{
	static const struct column columns[] = {
		{ "kind", "critical path", UNIT_PLAIN, 0, 0 },
		{ "total_ns", "time", UNIT_NS, 0, 0 },
		{ "share", "share", UNIT_SHARE, 0, 0 },
	};
	static const char *const others[] = { "api", "host", "unknown" };
	struct table *table = RESULT_ADD_TABLE(result, "critical_path", columns);
	for (unsigned kind = 0; kind < PATH_KINDS; kind++) {
		if (replay->path_ns[kind] <= 0)
			continue;
		table_put_string(table,
				 kind < OP_KINDS ? op_kind_names[kind] : others[kind - OP_KINDS]);
		table_put_integer(table, replay->path_ns[kind]);
		table_put_real(table,
			       (double)replay->path_ns[kind] / (double)gpu_replay_span(replay));
	}
	if (gpu_replay_span(replay) > 0 && replay->work->ops.count)
		name_bottleneck(table, replay);
	return table;
}
