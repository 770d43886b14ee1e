#include "causal/replay/whatif.h"

#include "causal/commands/check.h"
#include "causal/plot.h"
#include "cli/shared/flags.h"
#include "cli/shared/meter.h"
#include "cli/shared/print.h"
#include "import/import.h"
#include "util/units.h"

#include <math.h>

#define CURVES_FOR_PEOPLE 6
#define CORES_MAX 65536

static const struct flag flags[] = {
	{ "function", 0, "NAME", "Speed up this function, with all that it calls" },
	{ "line", 0, "FILE:LINE", "Speed up this line; FILE may be the end of a path" },
	{ "zone", 0, "NAME", "Speed up this zone" },
	{ "wait", 0, "SITE", "Shorten the sleeps and I/O of this function or FILE:LINE" },
	{ "lock", 0, "NAME", "Split this lock; with --speedup 100, it is gone" },
	{ "kernel", 0, "NAME", "Speed up this GPU kernel" },
	{ "copy", 0, "NAME", "Speed up these copies to or from a GPU" },
	{ "speedup", 0, "PERCENT", "Try only this speedup; give it once, or once for each target" },
	{ "cores", 0, "N", "Run on this many cores" },
	{ "progress", 0, "NAME", "Measure this progress point or zone, and not the whole run" },
	{ "check", 0, NULL,
	  "Run the command, to try the leading and the most doubtful targets live" },
	{ 0 },
};

static struct error *read_speedups(const struct arguments *arguments,
				   struct whatif_options *options)
{
	size_t count = 0;
	for (size_t i = 0; i < arguments->given_count; i++) {
		const struct given *given = &arguments->given[i];
		if (strcmp(given->flag->name, "speedup") != 0)
			continue;
		if (!parse_percent(given->value, &options->speedup) || options->speedup > 1)
			return error_usage("--speedup: '%s' is not a percentage from 0 to 100",
					   given->value);
		if (count < options->choice_count)
			options->choices[count].speedup = options->speedup;
		count++;
	}
	if (count > 1 && count != options->choice_count)
		return error_usage("--speedup: give it once, or once for each target");
	if (count && options->cores && !options->choice_count)
		return error_usage(
			"--speedup: with --cores, it needs a target, such as --function NAME");
	options->has_speedup = count;
	for (size_t i = 0; count <= 1 && i < options->choice_count; i++)
		options->choices[i].speedup = count ? options->speedup : NAN;
	return NULL;
}

static struct error *read_choices(const struct arguments *arguments, struct whatif_options *options)
{
	for (size_t i = 0; i < arguments->given_count; i++) {
		const struct given *given = &arguments->given[i];
		enum replay_kind kind = 0;
		while (kind < REPLAY_KINDS &&
		       strcmp(given->flag->name, replay_kind_names[kind]) != 0)
			kind++;
		if (kind == REPLAY_KINDS)
			continue;
		const char *colon = strrchr(given->value, ':');
		uint64_t line;
		if (kind == REPLAY_LINE &&
		    (!colon || !parse_count(colon + 1, UINT32_MAX, &line) || !line))
			return error_usage("--line: '%s' is not FILE:LINE", given->value);
		if (options->choice_count == WHATIF_CHOICES_MAX)
			return error_usage("at most %d targets can be sped up together",
					   WHATIF_CHOICES_MAX);
		options->choices[options->choice_count++] =
			(struct whatif_choice){ .kind = kind, .name = given->value };
	}
	return NULL;
}

static struct error *read_options(const struct arguments *arguments, struct whatif_options *ret)
{
	uint64_t cores = 0;
	struct error *err = flag_read_count(arguments, "cores", CORES_MAX, &cores);
	if (!err && !cores && arguments_get(arguments, "cores"))
		err = error_usage("--cores: a program needs at least one");
	bool checks = arguments_get(arguments, "check"), has_command = arguments->operand_count > 1;
	if (!err && checks != has_command)
		err = error_usage(checks ? "--check needs the command that was recorded, after --" :
					   "whatif takes one trace; a command goes with --check");
	if (!err && checks && cores)
		err = error_usage("--check: experiments cannot try --cores");
	ret->cores = (unsigned)cores;
	ret->progress = arguments_get(arguments, "progress");
	if (!err)
		err = read_choices(arguments, ret);
	return err ? err : read_speedups(arguments, ret);
}

/** The curves are drawn, and the tables after those two are printed as they are. */
static void draw(struct out *out, const struct result *result, const struct terminal *terminal)
{
	struct result rest = { .tables = { .items = result->tables.items + 2,
					   .count = result->tables.count - 2 } };
	plot_targets(out, result, "function", terminal);
	out_char(out, '\n');
	render_terminal(out, &rest, terminal);
	plot_advice(out);
}

struct task {
	struct import import;
	const struct whatif_options *options;
	const char *path;
	size_t traces;
};

static struct error *take(struct import *import, struct trace *trace)
{
	struct task *task = CONTAINER_OF(import, struct task, import);
	struct error *err =
		task->traces++ ?
			error_usage("%s has several traces; name one", task->path) :
			whatif_tabulate(trace, import->catalog, task->options, import->result);
	trace_report(trace, import->result);
	trace_destroy(trace);
	return err;
}

static struct error *run(const struct arguments *arguments, int *status)
{
	CLEANUP(result_deinit) struct result result = { 0 };
	CLEANUP(lvr_catalog_deinit) struct catalog catalog;
	struct whatif_options options = { 0 };
	struct print_options print;
	(void)status;
	must(lvr_catalog_init(&catalog));

	struct error *err = read_options(arguments, &options);
	if (!err)
		err = print_flags_read(arguments, &print);
	if (err)
		return err;
	if (print.format == PRINT_TABLE && !print.table) {
		print.draw = draw;
		options.distinct_only = true;
		if (!arguments_get(arguments, "top"))
			print.top = GREATER(CURVES_FOR_PEOPLE, options.choice_count + 1);
	}
	options.top = print.top;
	struct task task = { .import = { .catalog = &catalog,
					 .result = &result,
					 .keep_args = true,
					 .take = take },
			     .options = &options,
			     .path = arguments->operands[0] };
	meter_start();
	err = import_paths(&task.import, arguments->operands, 1);
	if (!err && arguments->operand_count > 1)
		err = check_by_experiments(&result, arguments->operands + 1);
	return err ? err : print_result(&result, &print);
}

const struct command command_whatif = {
	.name = "whatif",
	.operands = "TRACE [-- COMMAND [ARGUMENT]...]",
	.summary = "Say what each fix would gain, from one recording",
	.details = "Replays a trace of 'lever profile' with one target at a time made faster, and\n"
		   "ranks the distinct fixes by their gain at a speedup of 50%, which halves a\n"
		   "target's time. A gain of 20% means that the run takes 20% less time.\n"
		   "Targets that are named are tried alone and all together.\n"
		   "The tables are 'curves', 'targets', 'runs', 'path', 'next', 'path_spans' and\n"
		   "'check'.\n",
	.flags = { flags, print_flags },
	.min_operands = 1,
	.max_operands = SIZE_MAX,
	.run = run,
};
