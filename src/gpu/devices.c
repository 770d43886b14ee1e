#include "gpu/devices.h"

#include "gpu/ranges.h"
#include "trace/finding.h"

#define MOSTLY_IDLE 0.5 // The first device is a finding if it is busy for less of its time.

struct op_memory *gpu_follow_memory(struct gpu_work *work)
{
	struct op_memory *memory = allocate(work->ops.count, sizeof(*memory));
	AUTO_FREE struct ranges *live = allocate(intern_count(&work->devices), sizeof(*live));
	for (uint32_t i = 0; i < work->ops.count; i++) {
		struct gpu_op *op = &work->ops.items[i];
		memory[i] = (struct op_memory){ NONE, NONE };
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

struct device {
	int64_t first, last, busy_ns, overlap_ns;
	int64_t kernels, copies; // Under way.
	int64_t held, peak;
	bool timed, allocates;
	bool partial; // Some of its work has no times.
};

struct edge {
	int64_t time;
	uint32_t device;
	int8_t kernels, copies;
};

static int by_time(const void *left, const void *right)
{
	const struct edge *a = left, *b = right;
	return COMPARE(a->time, b->time);
}

static void sweep(const struct gpu_work *work, struct device *devices)
{
	VECTOR(struct edge) edges = { 0 };
	for (const struct gpu_op *op = work->ops.items; op < work->ops.items + work->ops.count;
	     op++) {
		int8_t kernels = (int8_t)(op->kind == OP_KERNEL),
		       copies = (int8_t)(op_is_copy(op) || op->kind == OP_MEMSET);
		if (op->enqueued || (!kernels && !copies))
			continue;
		VECTOR_PUSH(&edges, (struct edge){ op->start, op->device, kernels, copies });
		VECTOR_PUSH(&edges, (struct edge){ op->end, op->device, (int8_t)-kernels,
						   (int8_t)-copies });
	}
	VECTOR_SORT(&edges, by_time);
	for (size_t i = 0; i < edges.count; i++) {
		struct edge edge = edges.items[i];
		struct device *device = &devices[edge.device];
		if (!device->timed)
			device->first = device->last = edge.time;
		device->timed = true;
		device->busy_ns +=
			device->kernels > 0 || device->copies > 0 ? edge.time - device->last : 0;
		device->overlap_ns +=
			device->kernels > 0 && device->copies > 0 ? edge.time - device->last : 0;
		device->last = edge.time;
		device->kernels += edge.kernels;
		device->copies += edge.copies;
	}
	free(edges.items);
}

static void put_device(struct table *table, const struct gpu_work *work, uint32_t i,
		       const struct device *device)
{
	const struct gpu_device *name = (const void *)intern_get(&work->devices, i).data;
	bool in_process = name->scope < catalog_process_count(work->catalog);
	int64_t span = device->last - device->first;
	double share = span && !device->partial ? (double)device->busy_ns / (double)span :
						  __builtin_nan("");
	bool timed = device->timed && !device->partial;
	table_put_integer(table, name->number);
	table_put_known(table, in_process,
			in_process ? catalog_process(work->catalog, (uint32_t)name->scope)->pid :
				     0);
	table_put_known(table, timed, device->busy_ns);
	table_put_known(table, timed, span - device->busy_ns);
	table_put_real(table, share);
	table_put_known(table, timed, device->overlap_ns);
	table_put_known(table, device->allocates, device->peak);
	table_put_known(table, device->allocates, device->held);

	if (table_rows(table) > 1 || !(share < MOSTLY_IDLE))
		return;
	struct finding finding = {
		.tone = TONE_CAUSE,
		.weight = 1 - share,
		.figure = show_share(share),
		.measure = "of the time busy",
		.lead = table_format(
			table,
			"Device %lld works for %s and is idle for %s, so look at the host first.",
			(long long)name->number, show_ns(device->busy_ns).text,
			show_ns(span - device->busy_ns).text),
	};
	table_add_finding(table, finding);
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

void gpu_tabulate_devices(const struct gpu_work *work, const struct op_memory *memory, size_t top,
			  struct result *result)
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
	};
	AUTO_FREE struct device *devices = allocate(intern_count(&work->devices), sizeof(*devices));
	sweep(work, devices);
	for (uint32_t i = 0; i < work->ops.count; i++) {
		const struct gpu_op *op = &work->ops.items[i];
		struct device *device = &devices[op->device];
		device->partial |= op->enqueued;
		if (memory[i].allocation == i) {
			device->allocates = true;
			add_to(&device->held, op->bytes);
			device->peak = GREATER(device->peak, device->held);
		} else if (op->kind == OP_FREE && memory[i].allocation != NONE) {
			device->held -= LESSER(device->held, GREATER(op->bytes, 0));
		}
	}

	struct table *table = RESULT_ADD_TABLE(result, "devices", columns);
	for (uint32_t i = 0; i < intern_count(&work->devices); i++) {
		if (!devices[i].timed && !devices[i].allocates)
			continue;
		if (top && table_rows(table) == top)
			table->omitted++;
		else
			put_device(table, work, i, &devices[i]);
	}
	tabulate_leaks(work, memory, top, result);
}
