#include "gpu/devices.h"

#include "gpu/ranges.h"

#include <math.h>

struct op_memory *gpu_follow_memory(struct gpu_work *work)
{
	struct op_memory *memory = allocate(work->ops.count, sizeof(*memory));
	AUTO_FREE struct ranges *live = allocate(intern_count(&work->devices), sizeof(*live));
	for (uint32_t i = 0; i < work->ops.count; i++)
		memory[i] = (struct op_memory){ NONE, NONE };
	for (uint32_t i = 0; i < work->ops.count && work->counts.of_kind[OP_ALLOC]; i++) {
		struct gpu_op *op = &work->ops.items[i];
		if (!op->address)
			continue;
		if (op->kind == OP_ALLOC)
			ranges_add(&live[op->device], range_of(op->address, op->bytes, i));
		const struct range *found =
			ranges_find(&live[op->device], range_of(op->address, 1, 0));
		if (!found)
			continue;
		memory[i].allocation = found->value;
		if (op->kind == OP_FREE) {
			memory[found->value].freed_by = i;
			op->bytes = work->ops.items[found->value].bytes;
			ranges_remove(&live[op->device], found);
		}
	}
	for (uint32_t i = 0; i < intern_count(&work->devices); i++)
		ranges_clear(&live[i]);
	return memory;
}

/** The time in which any of some operations run, which are added in the order of their starts. */
struct coverage {
	int64_t until, ns;
	bool any;
};

struct device {
	int64_t first;
	struct coverage busy, kernels, copies;
	int64_t held, peak;
	bool allocates;
	bool partial; // Some of its work has no times.
};

static void cover(struct coverage *coverage, const struct gpu_op *op)
{
	int64_t from = coverage->any ? GREATER(coverage->until, op->start) : op->start;
	*coverage = (struct coverage){ GREATER(from, op->end),
				       coverage->ns + GREATER(op->end - from, 0), true };
}

static void sweep(const struct gpu_work *work, struct device *devices)
{
	VECTOR(struct timed) starts = { 0 };
	for (uint32_t i = 0; i < work->ops.count; i++) {
		const struct gpu_op *op = &work->ops.items[i];
		devices[op->device].partial |= op->enqueued;
		if (!op->enqueued && op->kind >= OP_H2D && op->kind <= OP_MEMSET)
			VECTOR_PUSH(&starts, (struct timed){ op->start, i });
	}
	SORT_EVENTS(&starts, timed_by_time);
	for (size_t i = 0; i < starts.count; i++) {
		const struct gpu_op *op = &work->ops.items[starts.items[i].index];
		struct device *device = &devices[op->device];
		device->first = device->busy.any ? device->first : op->start;
		cover(&device->busy, op);
		cover(op->kind == OP_KERNEL ? &device->kernels : &device->copies, op);
	}
	free(starts.items);
}

static void put_device(struct table *table, const struct gpu_work *work, uint32_t i,
		       const struct device *device, int64_t run_ns)
{
	const struct gpu_device *name = (const void *)intern_get(&work->devices, i).data;
	bool in_process = !scope_is_file((uint32_t)name->scope);
	int64_t span = device->busy.until - device->first;
	double share = span && !device->partial ? (double)device->busy.ns / (double)span :
						  __builtin_nan("");
	bool timed = device->busy.any && !device->partial;
	table_put_integer(table, name->number);
	table_put_known(
		table, in_process,
		in_process ? catalog_process(work->catalog, (uint32_t)name->scope / 2)->pid : 0);
	table_put_known(table, timed, device->busy.ns);
	table_put_known(table, timed, span - device->busy.ns);
	table_put_real(table, share);
	table_put_known(table, timed, device->kernels.ns - (device->busy.ns - device->copies.ns));
	table_put_known(table, device->allocates, device->peak);
	table_put_known(table, device->allocates, device->held);
	table_put_real(table, timed && run_ns ? fmin((double)device->busy.ns / (double)run_ns, 1) :
						__builtin_nan(""));
}

struct leak {
	uint32_t place;
	int64_t count, bytes;
};

static int by_bytes(const void *left, const void *right)
{
	const struct leak *a = left, *b = right;
	return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(a->place, b->place);
}

static void tabulate_leaks(const struct gpu_work *work, const struct op_memory *memory, size_t top,
			   struct result *result)
{
	static const struct column columns[] = {
		{ "name", "never freed, from", UNIT_PLAIN, COLUMN_ELASTIC, 0 },
		{ "count", "count", UNIT_COUNT, 0, 0 },
		{ "bytes", "bytes", UNIT_BYTES, 0, 0 },
	};
	CLEANUP(lvr_intern_deinit) struct intern places = { 0 };
	VECTOR(struct leak) leaks = { 0 };
	for (uint32_t i = 0; i < work->ops.count; i++) {
		if (memory[i].allocation != i || memory[i].freed_by != NONE)
			continue;
		uint32_t place = op_place(work, &work->ops.items[i]);
		struct leak *leak = KEYED(&leaks, &places, place);
		leak->place = place;
		leak->count++;
		add_to(&leak->bytes, work->ops.items[i].bytes);
	}
	VECTOR_SORT(&leaks, by_bytes);

	struct table *table = RESULT_ADD_TABLE(result, "leaks", columns);
	table_add_source_columns(table);
	for (size_t i = 0, rows = table_limit(table, leaks.count, top); i < rows; i++) {
		table_put_text(table, catalog_site_name(work->catalog, leaks.items[i].place));
		table_put_integer(table, leaks.items[i].count);
		table_put_integer(table, leaks.items[i].bytes);
		gpu_put_place(table, work->catalog, leaks.items[i].place);
	}
	free(leaks.items);
}

void gpu_tabulate_devices(const struct gpu_work *work, const struct op_memory *memory,
			  int64_t run_ns, size_t top, struct result *result)
{
	static const struct column columns[] = {
		{ "device", "device", UNIT_PLAIN, 0, 0 },
		{ "pid", "pid", UNIT_PLAIN, COLUMN_QUIET | COLUMN_SPARE, 0 },
		{ "busy_ns", "busy", UNIT_NS, 0, 0 },
		{ "idle_ns", "idle", UNIT_NS, 0, 0 },
		{ "busy_share", "busy share", UNIT_SHARE, 0, 0 },
		{ "overlap_ns", "copy under kernel", UNIT_NS, 0, 0 },
		{ "peak_bytes", "peak memory", UNIT_BYTES, COLUMN_QUIET, 0 },
		{ "leaked_bytes", "never freed", UNIT_BYTES, COLUMN_QUIET, 0 },
		{ "run_share", "of the run", UNIT_SHARE, 0, 0 },
	};
	AUTO_FREE struct device *devices = allocate(intern_count(&work->devices), sizeof(*devices));
	sweep(work, devices);
	for (uint32_t i = 0; i < work->ops.count; i++) {
		if (memory[i].allocation == NONE)
			continue;
		const struct gpu_op *op = &work->ops.items[i];
		struct device *device = &devices[op->device];
		if (memory[i].allocation == i) {
			device->allocates = true;
			add_to(&device->held, op->bytes);
			device->peak = GREATER(device->peak, device->held);
		} else if (op->kind == OP_FREE) {
			device->held -= LESSER(device->held, GREATER(op->bytes, 0));
		}
	}

	struct table *table = RESULT_ADD_TABLE(result, "devices", columns);
	for (uint32_t i = 0; i < intern_count(&work->devices); i++) {
		if (!devices[i].busy.any && !devices[i].allocates)
			continue;
		if (top && table_rows(table) == top)
			table->omitted++;
		else
			put_device(table, work, i, &devices[i], run_ns);
	}
	tabulate_leaks(work, memory, top, result);
}
