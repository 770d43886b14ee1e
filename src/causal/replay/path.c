#include "causal/replay/path.h"

#include "trace/activity/stack.h"
#include "util/number.h"

#include <math.h>

#define SPANS_MAX 5000 // Those shorter than the run divided by this are left out.
#define SHARE_MIN 0.001

static void add_span(const struct model *model, uint32_t step, struct critical_path *path)
{
	uint32_t thread = model_thread_of(model, step);
	if (thread == model->recording.threads.count || step == model->script.starts.items[thread])
		return;
	struct path_span span = { thread, model->script.times.items[step - 1],
				  model->script.times.items[step] };
	if (path->spans.count && VECTOR_LAST(&path->spans).thread == thread &&
	    VECTOR_LAST(&path->spans).start == span.end)
		VECTOR_LAST(&path->spans).start = span.start;
	else if (span.start < span.end)
		VECTOR_PUSH(&path->spans, span);
}

/** A label's time goes to its contexts by what is left of each. */
static void charge_contexts(const struct model *model, const struct trial *trial,
			    const double *label_ns, struct critical_path *path)
{
	AUTO_FREE double *left_ns = allocate(model->label_ns.count, sizeof(*left_ns));
	const struct charge *charges = model->charges.items, *end = charges + model->charges.count;
	for (const struct charge *charge = charges; charge < end; charge++)
		left_ns[charge->label] += charge->ns * trial_factor(trial, charge->context);
	for (const struct charge *charge = charges; charge < end; charge++) {
		if (left_ns[charge->label] > 0)
			path->context_ns[charge->context] += label_ns[charge->label] * charge->ns *
							     trial_factor(trial, charge->context) /
							     left_ns[charge->label];
	}
	for (size_t i = 0; i < model->label_ns.count; i++)
		path->unknown_ns +=
			left_ns[i] > 0 || i == LABEL_BLIND || i == LABEL_DRIVER ? 0 : label_ns[i];
	path->blind_ns = label_ns[LABEL_BLIND];
	path->driver_ns = label_ns[LABEL_DRIVER];
}

void path_find(const struct replayer *replayer, const struct trial *trial,
	       struct critical_path *ret)
{
	const struct model *model = replayer->model;
	CLEANUP(script_run_deinit) struct script_run run;
	replayer_trace(replayer, trial, &run);
	*ret = (struct critical_path){
		.ns = run.ns, .context_ns = allocate(model->context_ns.count + 1, sizeof(double))
	};
	AUTO_FREE double *label_ns = allocate(model->label_ns.count, sizeof(*label_ns));
	for (uint32_t at = (uint32_t)run.events.count - 1; at != GRAPH_NONE;
	     at = run.events.items[at].cause) {
		const struct script_event *event = &run.events.items[at];
		double ns = event->time -
			    (event->cause == GRAPH_NONE ? 0 : run.events.items[event->cause].time);
		if (event->woken) {
			ret->waking_ns += ns;
		} else {
			label_ns[model->script.steps.items[event->step].label] += ns;
			add_span(model, event->step, ret);
		}
	}
	charge_contexts(model, trial, label_ns, ret);
}

void path_deinit(struct critical_path *path)
{
	free(path->context_ns);
	free(path->spans.items);
}

struct part {
	const char *name;
	uint32_t site;
	enum context_kind kind;
	double ns, after_ns;
};

static int by_time(const void *left, const void *right)
{
	const struct part *a = left, *b = right;
	return a->ns != b->ns ? COMPARE(b->ns, a->ns) : strcmp(a->name, b->name);
}

static const struct column columns[] = {
	{ .name = "function", .heading = "Critical path", .flags = COLUMN_ELASTIC },
	{ .name = "state", .heading = "State" },
	{ .name = "path_ns", .heading = "Time", .unit = UNIT_NS },
	{ .name = "share", .heading = "Share", .unit = UNIT_SHARE },
	{ .name = "after_ns", .heading = "After the fix", .unit = UNIT_NS, .flags = COLUMN_QUIET },
	{ .name = "after_share", .heading = "Share", .unit = UNIT_SHARE, .flags = COLUMN_QUIET },
	{ .name = "file" },
	{ .name = "line" },
};

static void put_part(struct table *table, const struct catalog *catalog, const struct part *part,
		     const struct critical_path *path, const struct critical_path *after)
{
	const struct site *site = catalog_site(catalog, part->site);
	const char *file = site->file ? catalog_string(catalog, site->file).data : NULL;
	table_set_source(table, (struct source_place){ .file = file, .line = site->line });
	table_put_string(table, *part->name ? part->name : FUNCTION_UNKNOWN);
	table_put_string(table, part->kind == CONTEXT_RUNNING ? "running" :
				part->kind == CONTEXT_WAITING ? "waiting" :
								"on the GPU");
	table_put_integer(table, llround(part->ns));
	table_put_real(table, part->ns / path->ns);
	table_put_known(table, after, llround(part->after_ns));
	table_put_real(table, after ? part->after_ns / after->ns : NAN);
	table_put_string(table, file);
	table_put_known(table, site->line, site->line);
}

void path_tabulate(const struct model *model, const struct critical_path *path,
		   const struct critical_path *after, size_t top, struct result *result)
{
	const struct catalog *catalog = model->recording.catalog;
	const struct critical_path *second = after ? after : path;
	CLEANUP(lvr_intern_deinit) struct intern keys = { 0 };
	VECTOR(struct part) parts = { 0 };
	for (uint32_t i = 0; i < model->context_ns.count; i++) {
		const struct context *context = model_context(model, i);
		uint32_t own = stack_own_part(catalog, context->stack);
		uint32_t key[] = { context->op_site ? context->op_site :
						      catalog_frame(catalog, own)->function,
				   context->kind };
		struct part *part = KEYED(&parts, &keys, key);
		*part = (struct part){ catalog_site_name(catalog, key[0]).data, key[0],
				       context->kind, part->ns + path->context_ns[i],
				       part->after_ns + second->context_ns[i] };
	}
	VECTOR_PUSH(&parts, (struct part){ "[waking up]", 0, CONTEXT_WAITING, path->waking_ns,
					   second->waking_ns });
	VECTOR_PUSH(&parts, (struct part){ "[an unknown thread]", 0, CONTEXT_WAITING,
					   path->blind_ns, second->blind_ns });
	VECTOR_PUSH(&parts, (struct part){ "[not sampled]", 0, CONTEXT_RUNNING, path->unknown_ns,
					   second->unknown_ns });
	VECTOR_PUSH(&parts, (struct part){ "[the GPU's driver]", 0, CONTEXT_WAITING,
					   path->driver_ns, second->driver_ns });
	VECTOR_SORT(&parts, by_time);

	struct table *table = RESULT_ADD_TABLE(result, "path", columns);
	for (const struct part *part = parts.items; part < parts.items + parts.count; part++) {
		if (part->ns <= SHARE_MIN * path->ns && part->after_ns <= SHARE_MIN * second->ns)
			continue;
		// What leads after the fix is shown, however little it was before.
		if (top && table_rows(table) >= top && part->after_ns * (double)top < second->ns)
			table->omitted++;
		else
			put_part(table, catalog, part, path, after);
	}
	free(parts.items);
}

void path_tabulate_spans(const struct model *model, const struct critical_path *path,
			 bool every_span, struct result *result)
{
	static const struct column span_columns[] = {
		{ .name = "pid", .heading = "Process" },
		{ .name = "tid", .heading = "Thread" },
		{ .name = "start_ns", .heading = "Start", .unit = UNIT_NS },
		{ .name = "end_ns", .heading = "End", .unit = UNIT_NS },
	};
	const struct recording *recording = &model->recording;
	struct table *table = RESULT_ADD_TABLE(result, "path_spans", span_columns);
	table->for_programs = true;
	for (size_t i = path->spans.count; i--;) {
		const struct path_span *span = &path->spans.items[i];
		const struct track *track = catalog_track(
			recording->catalog, recording->threads.items[span->thread].track);
		if (!every_span && path->spans.count > SPANS_MAX &&
		    span->end - span->start < recording->wall_ns / SPANS_MAX) {
			table->omitted++;
			continue;
		}
		table_put_integer(table, catalog_process(recording->catalog, track->process)->pid);
		table_put_integer(table, track->tid);
		table_put_integer(table, recording->origin + span->start - recording->trace_start);
		table_put_integer(table, recording->origin + span->end - recording->trace_start);
	}
}
