#include "causal/coz_read.h"
#include "causal/curves.h"
#include "causal/plot.h"
#include "cli/shared/print.h"

#define CURVES_FOR_PEOPLE 10

static const struct flag flags[] = {
	{ "progress", 0, "NAME", "Show only this progress point" },
	{ 0 },
};

static struct error *run(const struct arguments *arguments, int *status)
{
	CLEANUP(result_deinit) struct result result = { 0 };
	CLEANUP(causal_profile_deinit) struct causal_profile profile = { 0 };
	const char *progress = arguments_get(arguments, "progress");
	const char *name = arguments->operand_count ? arguments->operands[0] : "profile.coz";
	struct print_options print;
	(void)status;

	struct error *err = print_flags_read(arguments, &print);
	for (size_t i = 0; !err && i < GREATER(arguments->operand_count, 1); i++)
		err = coz_read_path(i ? arguments->operands[i] : name, &profile, &result);
	if (err)
		return err;
	if (print.format == PRINT_TABLE && !print.table) {
		print.draw = plot_curves;
		print.top = arguments_get(arguments, "top") ? print.top : CURVES_FOR_PEOPLE;
	}
	if (curves_tabulate(&profile, progress, print.top, &result))
		return print_result(&result, &print);
	print_warnings(&result);
	return curves_explain_empty(
		&profile, arguments->operand_count > 1 ? "these profiles" : name, progress);
}

const struct command command_causal_report = {
	.name = "causal report",
	.operands = "[PROFILE]...",
	.summary = "Rank the targets of a causal profile by what they would gain",
	.details = "Reads lever's profiles and Coz's, by default profile.coz; several are pooled.\n"
		   "A speedup of 50% means that the target takes half its time. A gain of 20%\n"
		   "means that a visit to the progress point, or a request, takes 20% less time.\n"
		   "Targets are ranked by their gain at 50%. A terminal shows the first 10.\n"
		   "The tables are 'curves' and 'targets'.\n",
	.flags = { flags, print_flags },
	.max_operands = SIZE_MAX,
	.run = run,
};
