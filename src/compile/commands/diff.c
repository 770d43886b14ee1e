#include "cli/shared/flags.h"
#include "cli/shared/meter.h"
#include "compile/analysis/compare.h"
#include "compile/commands/build.h"

#include <math.h>

#define TOP_OF_EACH_KIND 5 // And of each direction.

static const struct flag flags[] = {
	{ "repo-root", 0, "DIR",
	  "The current checkout (default: as the build noted, or as the sources' paths suggest)" },
	{ "baseline-repo-root", 0, "DIR", "The baseline's checkout (default: likewise)" },
	{ "fail-over", 0, "PCT",
	  "Exit 1 if a translation unit, or with --filter anything that matches, is worse by more than this" },
	{ "threshold", 0, "PCT",
	  "Call it a change only if the evidence is of this much (default: 5; at most --fail-over)" },
	{ "all", 0, NULL, "Also list what is within noise, as csv and json always do" },
	{ 0 },
};

static struct error *read_flags(const struct arguments *arguments, struct print_options *print,
				struct build_diff_options *options)
{
	struct error *err = print_flags_read(arguments, print);
	bool for_people = print->format == PRINT_TABLE || print->format == PRINT_MARKDOWN;
	options->top_of_each_kind = for_people && !arguments_get(arguments, "top");
	options->top = options->top_of_each_kind ? TOP_OF_EACH_KIND : print->top;
	options->with_noise = !for_people || arguments_get(arguments, "all");
	options->for_people = for_people;
	options->gate = INFINITY;
	if (!err)
		err = flag_read_percent(arguments, "fail-over", &options->gate);
	options->threshold = fmin(BUILD_DIFF_THRESHOLD, options->gate);
	if (!err)
		err = flag_read_percent(arguments, "threshold", &options->threshold);
	return err ? err : name_flags_read(arguments, &options->names);
}

static struct error *run(const struct arguments *arguments, int *status)
{
	CLEANUP(result_deinit) struct result result = { 0 };
	struct print_options print;
	struct build_diff_options options = { 0 };
	const struct build_compared sides[2] = {
		{ arguments->operands[0], arguments_get(arguments, "baseline-repo-root") },
		{ arguments->operands[1], arguments_get(arguments, "repo-root") },
	};
	struct error *gate = NULL, *err = read_flags(arguments, &print, &options);
	(void)status;
	meter_start();
	if (!err)
		err = build_compare(sides, &options, &result, &gate);
	name_filter_deinit(&options.names);
	if (err)
		print_warnings(&result);
	else
		err = print_result(&result, &print);
	if (err)
		error_destroy(gate);
	return err ? err : gate;
}

const struct command command_build_diff = {
	.name = "build diff",
	.operands = "BASE CURRENT",
	.summary = "Compare a build with a baseline, telling change from noise",
	.details =
		"Each side is a folder of compiler traces, which pair up by their relative path.\n"
		"A difference in time is a change only on evidence: events that came or went, or\n"
		"repeats. Those of 'lever build run --repeat' are found by themselves; put your\n"
		"own in subfolders 1, 2, 3 or run1, run2, run3.\n",
	.flags = { flags, name_flags, print_flags },
	.min_operands = 2,
	.max_operands = 2,
	.run = run,
};
