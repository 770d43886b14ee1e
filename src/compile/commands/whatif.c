#include "cli/shared/flags.h"
#include "cli/shared/meter.h"
#include "compile/commands/build.h"
#include "compile/run/process.h"
#include "compile/trial/trial.h"
#include "export/text.h"
#include "util/machine.h"

#include <unistd.h>

// The first four are in the order of enum whatif_action.
static const struct flag flags[] = {
	{ "remove-include", 0, "FILE:HEADER,...",
	  "Weigh removing these includes together; a HEADER alone goes from all the project's files" },
	{ "precompile", 0, "HEADER,...", "Weigh precompiling this set of headers" },
	{ "split", 0, "SOURCE", "Weigh splitting this translation unit in two" },
	{ "unity", 0, "TARGET", "Weigh a unity build of this target" },
	{ "try", 0, "N",
	  "Make the first N edits on copies, measure them, and print a patch; runs the build's compilers" },
	{ "jobs", 'j', "N", "Give wall times for this many jobs (default: as the build had)" },
	{ 0 },
};

static struct error *read_flags(const struct arguments *arguments, struct print_options *print,
				struct build_whatif_options *options, uint64_t *tries)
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
	if (!err)
		err = flag_read_count(arguments, "try", UINT32_MAX, tries);
	if (!err && arguments_get(arguments, "try") && !*tries)
		err = error_usage("--try: must be 1 or more");
	return err;
}

static void patch_deinit(struct trial_patch *patch)
{
	free(patch->text);
	free(patch->rows);
}

/** For people, the patch follows the tables, where `git apply` finds it. */
static struct error *print_with_patch(struct result *result, const struct print_options *print,
				      const struct trial_patch *patch)
{
	static const struct column columns[] = { { "rows", "rows", UNIT_PLAIN, 0, 0 },
						 { "text", "text", UNIT_PLAIN, 0, 0 } };
	struct table *table = RESULT_ADD_TABLE(result, "patch", columns);
	table->for_programs = true;
	if (patch->text) {
		table_put_string(table, patch->rows);
		table_put_string(table, patch->text);
	}
	struct error *err = print_result(result, print);
	bool fenced = print->format == PRINT_MARKDOWN;
	if (err || !patch->text || print->table || (print->format != PRINT_TABLE && !fenced))
		return err;
	// No line of the user's may close the block.
	AUTO_FREE char *fence = format("%s", fenced ? "```" : "");
	while (fenced && strstr(patch->text, fence))
		format_append(&fence, "`");
	printf("\nThis patch makes %s %s. Give this output to 'git apply' or 'patch -p1'.\n\n",
	       strchr(patch->rows, ',') ? "rows" : "row", patch->rows);
	// A file has it byte for byte, or it would not apply.
	AUTO_FREE char *text = isatty(STDOUT_FILENO) ?
				       text_escape(str_from(patch->text), ESCAPE_CONTROLS) :
				       format("%s", patch->text);
	printf("%s%s%s%s%s", fence, fenced ? "diff\n" : "", text, fence, fenced ? "\n" : "");
	return NULL;
}

static struct error *run(const struct arguments *arguments, int *status)
{
	struct print_options print;
	struct build_whatif_options options = { 0 };
	uint64_t tries = 0;
	struct error *err = read_flags(arguments, &print, &options, &tries);
	if (err)
		return err;
	AUTO_FREE struct whatif_question *questions =
		allocate(arguments->given_count, sizeof(*questions));
	size_t count = 0;
	for (size_t i = 0; i < arguments->given_count; i++) {
		for (enum whatif_action action = 0; action < ACTIONS; action++) {
			if (arguments->given[i].flag == &flags[action])
				questions[count++] =
					(struct whatif_question){ action,
								  arguments->given[i].value };
		}
	}

	CLEANUP(result_deinit) struct result result = { 0 };
	CLEANUP(build_study_deinit) struct build_study study = { 0 };
	struct build_study_options reading = build_study_flags_read(arguments);
	reading.for_whatif = true;
	reading.run_compilers |= tries > 0;
	CLEANUP(whatif_edits_deinit) whatif_edit_list edits = { 0 };
	CLEANUP(patch_deinit) struct trial_patch patch = { 0 };
	meter_start();
	err = build_study_read(&study, arguments->operands[0], reading, &result);
	if (!err)
		err = build_study_weigh(&study, questions, count, &options, &result, &edits);
	// -j may be for the wall times of some larger machine.
	if (!err && tries)
		err = trial_measure_first(&study.whatif, &edits, tries,
					  LESSER(options.jobs, machine_threads()), &patch);
	*status = build_interrupted() ? 128 + build_interrupted() : *status;
	if (err) {
		print_warnings(&result);
		return err;
	}
	build_whatif_tabulate(&study.whatif, &study.plan, &edits, &options, &result);
	return tries ? print_with_patch(&result, &print, &patch) : print_result(&result, &print);
}

const struct command command_build_whatif = {
	.name = "build whatif",
	.operands = "DIR",
	.summary = "Estimate what an edit would save in compile time",
	.details =
		"Weighs removing each include in the project's files, precompiling headers, unity\n"
		"builds and splitting the slowest units; or only the edits that you name.\n"
		"'lever build run' records the graph of includes that this needs, and tries the\n"
		"leading edits, so that those listed compile. For other builds, --run-compilers\n"
		"gets the graph from the commands in build.ninja or compile_commands.json.\n",
	.flags = { flags, build_study_flags, print_flags },
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
