/* NCCL's and RCCL's kernels: how much they send, and how much of their time compute hides. */
#include "gpu/totals.h"
#include "util/nomalloc/sort.h"

/** A stretch in which a device runs some kernel that is no collective. */
struct busy {
	int64_t start, end;
	int64_t before_ns; // Of all earlier stretches.
	uint32_t device;
};

struct stretches {
	VECTOR(struct busy);
};

struct collective {
	int64_t ns, count, bytes, hidden_ns;
	uint32_t name;
	bool unsized;
};

static int by_start(const void *left, const void *right)
{
	const struct busy *a = left, *b = right;
	return a->device != b->device ? COMPARE(a->device, b->device) : COMPARE(a->start, b->start);
}

static void find_compute(const struct gpu_work *work, struct stretches *ret)
{
	for (size_t i = 0; i < work->ops.count; i++) {
		const struct gpu_op *op = &work->ops.items[i];
		if (op->kind == OP_KERNEL && !op->collective && !op->enqueued)
			VECTOR_PUSH(ret, (struct busy){ op->start, op->end, 0, op->device });
	}
	SORT_EVENTS(ret, by_start);
	size_t kept = 0;
	for (size_t i = 0; i < ret->count; i++) {
		struct busy next = ret->items[i], *last = kept ? &ret->items[kept - 1] : NULL;
		bool same_device = last && last->device == next.device;
		if (same_device && next.start <= last->end) {
			last->end = GREATER(last->end, next.end);
			continue;
		}
		next.before_ns = same_device ? last->before_ns + (last->end - last->start) : 0;
		ret->items[kept++] = next;
	}
	ret->count = kept;
}

static int64_t compute_until(const struct stretches *all, uint32_t device, int64_t time)
{
	struct busy key = { .start = time, .device = device };
	size_t count = COUNT_LEADING(i, all->count, by_start(&all->items[i], &key) <= 0);
	const struct busy *last = count ? &all->items[count - 1] : NULL;
	return last && last->device == device ?
		       last->before_ns + (LESSER(last->end, time) - last->start) :
		       0;
}

static int by_time(const void *left, const void *right)
{
	const struct collective *a = left, *b = right;
	return a->ns != b->ns ? COMPARE(b->ns, a->ns) : COMPARE(a->name, b->name);
}

void gpu_tabulate_collectives(const struct gpu_work *work, size_t top, struct result *result)
{
	static const struct column columns[] = {
		{ "name", "collective", UNIT_PLAIN, COLUMN_ELASTIC, 0 },
		{ "count", "count", UNIT_COUNT, 0, 0 },
		{ "bytes", "bytes", UNIT_BYTES, COLUMN_QUIET, 0 },
		{ "total_ns", "time", UNIT_NS, 0, 0 },
		{ "overlap_ns", "under compute", UNIT_NS, 0, 0 },
		{ "overlap_share", "share", UNIT_SHARE, 0, 0 },
	};
	CLEANUP(lvr_intern_deinit) struct intern names = { 0 };
	VECTOR(struct collective) rows = { 0 };
	struct stretches compute = { 0 };
	for (size_t i = 0; i < work->ops.count && work->counts.collectives; i++) {
		const struct gpu_op *op = &work->ops.items[i];
		if (op->kind != OP_KERNEL || !op->collective)
			continue;
		if (!rows.count)
			find_compute(work, &compute);
		uint32_t name = catalog_site(work->catalog, op->site)->name;
		struct collective *row = KEYED(&rows, &names, name);
		row->name = name;
		row->count++;
		row->unsized |= op->bytes < 0;
		add_to(&row->bytes, op->bytes);
		add_to(&row->ns, op_ns(op));
		add_to(&row->hidden_ns, compute_until(&compute, op->device, op->end) -
						compute_until(&compute, op->device, op->start));
	}
	VECTOR_SORT(&rows, by_time);

	struct table *table = RESULT_ADD_TABLE(result, "collectives", columns);
	for (size_t i = 0, count = table_limit(table, rows.count, top); i < count; i++) {
		const struct collective *row = &rows.items[i];
		table_put_text(table, catalog_string(work->catalog, row->name));
		table_put_integer(table, row->count);
		table_put_known(table, !row->unsized, row->bytes);
		table_put_integer(table, row->ns);
		table_put_integer(table, row->hidden_ns);
		table_put_real(table, (double)row->hidden_ns / (double)row->ns);
	}
	free(rows.items);
	free(compute.items);
}
