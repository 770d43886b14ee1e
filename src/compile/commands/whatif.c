#include "cli/shared/flags.h"
#include "cli/shared/meter.h"
#include "compile/commands/build.h"

// The first four are in the order of enum whatif_action.
static const struct flag flags[] = {
	{ "remove-include", 0, "FILE:HEADER,...",
	  "Weigh removing these includes together; a HEADER alone goes from all the project's files" },
	{ "precompile", 0, "HEADER,...", "Weigh precompiling this set of headers" },
	{ "split", 0, "SOURCE", "Weigh splitting this translation unit in two" },
	{ "unity", 0, "TARGET", "Weigh a unity build of this target" },
	{ "jobs", 'j', "N", "Give wall times for this many jobs (default: as the build had)" },
	{ 0 },
};

static struct error *read_flags(const struct arguments *arguments, struct print_options *print,
				struct build_whatif_options *options)
{
	struct error *err = print_flags_read(arguments, print);
	bool for_people = print->format == PRINT_TABLE || print->format == PRINT_MARKDOWN;
	options->top_of_each_action = for_people && !arguments_get(arguments, "top");
	options->top = options->top_of_each_action ? WHATIF_TOP_OF_EACH_ACTION : print->top;
	options->with_useless = arguments_get(arguments, "top") && !options->top;
	if (!err)
		err = flag_read_count(arguments, "jobs", UINT32_MAX, &options->jobs);
	if (!err && arguments_get(arguments, "jobs") && !options->jobs)
		err = error_usage("--jobs: must be 1 or more");
	return err;
}

static struct error *run(const struct arguments *arguments, int *status)
{
	struct print_options print;
	struct build_whatif_options options = { 0 };
	(void)status;
	struct error *err = read_flags(arguments, &print, &options);
	if (err)
		return err;
	AUTO_FREE struct whatif_question *edits = allocate(arguments->given_count, sizeof(*edits));
	size_t count = 0;
	for (size_t i = 0; i < arguments->given_count; i++) {
		for (enum whatif_action action = 0; action < ACTIONS; action++) {
			if (arguments->given[i].flag == &flags[action])
				edits[count++] =
					(struct whatif_question){ action,
								  arguments->given[i].value };
		}
	}

	CLEANUP(result_deinit) struct result result = { 0 };
	CLEANUP(build_study_deinit) struct build_study study = { 0 };
	struct build_study_options reading = build_study_flags_read(arguments);
	reading.for_whatif = true;
	meter_start();
	err = build_study_read(&study, arguments->operands[0], reading, &result);
	if (!err)
		err = build_study_estimate(&study, edits, count, options, &result);
	if (err)
		print_warnings(&result);
	return err ? err : print_result(&result, &print);
}

const struct command command_build_whatif = {
	.name = "build whatif",
	.operands = "DIR",
	.summary = "Estimate what an edit would save in compile time",
	.details =
		"Weighs removing each include in the project's files, precompiling headers, and\n"
		"splitting the slowest translation units; or only the edits that you name. An\n"
		"include is worth only what no other path brings in. 'lever build run' records\n"
		"the graph that this needs; for other builds, --run-compilers gets it from the\n"
		"commands in build.ninja or compile_commands.json.\n",
	.flags = { flags, build_study_flags, print_flags },
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
