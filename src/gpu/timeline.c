#include "gpu/gpu.h"
#include "trace/args.h"

static const struct column columns[] = {
	{ "start_ns", "start", UNIT_NS, 0, 0 },
	{ "depth", NULL, UNIT_PLAIN, COLUMN_DEPTH, 0 },
	{ "kind", NULL, UNIT_PLAIN, 0, 0 },
	{ "name", "call, and its work", UNIT_PLAIN, COLUMN_INDENTED | COLUMN_ELASTIC, 0 },
	{ "total_ns", "time", UNIT_NS, 0, 0 },
	{ "bytes", "bytes", UNIT_BYTES, COLUMN_QUIET, 0 },
	{ "tid", "thread", UNIT_PLAIN, COLUMN_SPARE, 0 },
	{ "detail", "detail", UNIT_PLAIN, COLUMN_ELASTIC | COLUMN_QUIET, 0 },
};

static void append(char **text, char *more)
{
	format_append(text, "%s%s", **text ? ", " : "", more);
	free(more);
}

static void add_detail(void *context, const struct arg *arg)
{
	static const char *const shown[] = { "async",  "result",      "returned",
					     "device", "device type", "value" };
	if (str_equal(arg->key, STR("detail")) && arg->kind == ARG_TEXT)
		append(context, format("%.*s", (int)arg->text.size, arg->text.data));
	for (size_t i = 0; i < ARRAY_SIZE(shown); i++) {
		if (i == 0 && str_equal(arg->key, STR("async")) && arg->integer < 0)
			append(context, format("async"));
		else if (str_equal(arg->key, str_from(shown[i])))
			append(context,
			       arg->kind == ARG_TEXT ?
				       format("%s %.*s", shown[i], (int)arg->text.size,
					      arg->text.data) :
				       format("%s %lld", shown[i], (long long)arg->integer));
	}
}

struct line {
	int64_t start, end, bytes;
	const char *kind;
	uint32_t site;
	const struct gpu_call *call; // NULL for device work.
	bool indented;
	char *detail;
};

static void put_line(struct table *table, const struct gpu_work *work, size_t top, struct line line)
{
	if (top && table_rows(table) >= top) {
		table->omitted++;
		free(line.detail);
		return;
	}
	table_put_integer(table, line.start - work->origin);
	table_put_integer(table, line.indented);
	table_put_text(table, str_from(line.kind));
	table_put_text(table, catalog_site_name(work->catalog, line.site));
	table_put_integer(table, line.end - line.start);
	table_put_known(table, line.bytes >= 0, line.bytes);
	if (line.call)
		table_put_integer(table, ((const int64_t *)(const void *)intern_get(
						  &work->threads, line.call->thread)
						  .data)[1]);
	else
		table_put_null(table);
	table_put_formatted(table, line.detail);
	gpu_put_place(table, work->catalog, line.call ? line.call->place : 0);
}

static void put_op(struct table *table, const struct gpu_work *work, size_t top,
		   const struct gpu_op *op)
{
	char *detail = gpu_show_shape(launch_of(work, op->kind == OP_KERNEL ? op->launch : 0));
	if (op->on_queue)
		append(&detail, track_label(work->catalog, op->track));
	if (op->enqueued)
		append(&detail, format("time to enqueue"));
	if (op->call == NONE)
		append(&detail, format(op->migrated ? "by unified memory" : "by no known call"));
	put_line(table, work, top,
		 (struct line){ op->start, op->end, op->bytes, op_kind_names[op->kind], op->site,
				NULL, op->call != NONE, detail });
}

void gpu_tabulate_timeline(const struct gpu_work *work, size_t top, struct result *result)
{
	struct table *table = RESULT_ADD_TABLE(result, "timeline", columns);
	table_add_source_columns(table);
	const struct gpu_op *ops = work->ops.items;
	size_t next = 0;
	for (size_t i = 0; i <= work->roots.count; i++) {
		const struct gpu_call *call =
			i < work->roots.count ? &work->calls.items[work->roots.items[i]] : NULL;
		for (; next < work->ops.count && (!call || ops[next].issued < call->start);
		     next++) {
			if (ops[next].call == NONE)
				put_op(table, work, top, &ops[next]);
		}
		if (!call)
			break;
		char *detail = format("%s", "");
		uint32_t args = work->args.items[work->roots.items[i]];
		if (args)
			args_visit(catalog_string(work->catalog, args).data, add_detail, &detail);
		put_line(table, work, top,
			 (struct line){ call->start, call->end, call->bytes, "api", call->site,
					call, false, detail });
		for (uint32_t op = call->first_op; op != NONE; op = ops[op].next)
			put_op(table, work, top, &ops[op]);
	}
}
