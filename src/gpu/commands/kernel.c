#include "cli/shared/flags.h"
#include "cli/shared/print.h"
#include "gpu/regions/kernels.h"
#include "import/import.h"

struct task {
	struct import import;
	struct kernels *kernels;
	bool has_launches, has_recording;
};

static struct error *take(struct import *import, struct trace *trace)
{
	struct task *task = CONTAINER_OF(import, struct task, import);
	struct error *err = kernels_add(task->kernels, trace);
	task->has_launches |= trace_has_launches(trace);
	task->has_recording |= trace->reader != NULL;
	trace_report(trace, import->result);
	trace_destroy(trace);
	return err;
}

static const char *why_empty(const struct task *task, const struct name_filter *names)
{
	if (!task->has_recording)
		return "only a .lever file holds ticks, and exports leave them out; of an MPI job, give one rank's file";
	if (!task->has_launches)
		return "use <lever/device.h> in the kernel, or 'lever record --vulkan --shader-clock'";
	return name_filter_is_set(names) ? "try without the filters" : "no kernel ended a region";
}

static struct error *run(const struct arguments *arguments, int *status)
{
	CLEANUP(result_deinit) struct result result = { 0 };
	CLEANUP(name_filter_deinit) struct name_filter names = { 0 };
	CLEANUP(lvr_catalog_deinit) struct catalog catalog;
	must(lvr_catalog_init(&catalog));
	(void)status;

	struct print_options print;
	struct task task = { .import = { .catalog = &catalog,
					 .result = &result,
					 .ranks_apart = true,
					 .take = take },
			     .kernels = kernels_create(&names) };
	struct error *err = print_flags_read(arguments, &print);
	if (!err)
		err = name_flags_read(arguments, &names);
	if (!err)
		err = import_paths(&task.import, arguments->operands, arguments->operand_count);
	if (!err) {
		kernels_tabulate(task.kernels, print.top, &result);
		if (!table_rows(result.tables.items[0]))
			result_warn(&result, "no regions: %s", why_empty(&task, &names));
		print.draw = print.table ? NULL : draw_kernels;
		err = print_result(&result, &print);
	}
	kernels_destroy(task.kernels);
	return err;
}

const struct command command_kernel = {
	.name = "kernel",
	.operands = "TRACE...",
	.summary = "Show where the ticks went inside GPU kernels",
	.details =
		"Regions come from <lever/device.h>, or from 'lever record --vulkan\n"
		"--shader-clock'. Ticks are the device's own, and are never turned into seconds.\n"
		"A region's ticks include about one clock read. Share is of the ticks in the\n"
		"kernel's outermost regions. --filter and --exclude choose among kernels.\n"
		"The tables are regions, kernels, histograms, series, imbalance, workgroups,\n"
		"divergence, lanes, heat, units, launches and findings.\n",
	.flags = { name_flags, print_flags },
	.min_operands = 1,
	.max_operands = SIZE_MAX,
	.run = run,
};
