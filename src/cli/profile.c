#include "cli/answer.h"
#include "cli/record.h"
#include "cli/shared/flags.h"
#include "cli/shared/print.h"
#include "gpu/commands/record.h"
#include "profile/engine.h"
#include "record/child.h"

static const struct flag flags[] = {
	{ "engine", 0, "auto|user|kernel",
	  "The kernel's needs root; auto takes it for --pid and static programs, if it loads" },
	{ "pid", 0, "PID", "Profile this running process in place of a command; repeats" },
	{ "duration", 0, "TIME",
	  "Stop after this long, such as 30s, and end the command if there is one" },
	{ 0 },
};

/** The other options need code of lever's in the program. */
static bool goes_with_pids(const struct flag *flag)
{
	return (flag >= flags && flag < flags + ARRAY_SIZE(flags)) ||
	       strcmp(flag->name, "output") == 0 || strcmp(flag->name, "rate") == 0;
}

static struct error *check_subject(const struct arguments *arguments, bool has_pids)
{
	if (!arguments->operands[0] && !has_pids)
		return error_usage(
			"there is nothing to profile; give a command after --, or --pid");
	if (arguments->operands[0] && has_pids)
		return error_usage(
			"give --pid or a command, but not both; --duration says how long to stay attached");
	for (size_t i = 0; has_pids && i < arguments->given_count; i++) {
		if (!goes_with_pids(arguments->given[i].flag))
			return error_usage(
				"--%s needs a command for lever to start, so it does not go with --pid",
				arguments->given[i].flag->name);
	}
	return NULL;
}

/** Whether no agent can be loaded into what is to be profiled. */
static bool is_out_of_reach(const char *command)
{
	AUTO_FREE char *program = command ? child_find(command) : NULL;
	return !command || (program && program_is_static(program));
}

/** `*ret` stays NULL for the user engine. */
static struct error *choose_engine(const struct arguments *arguments, struct kernel_recorder **ret)
{
	enum engine_choice choice =
		(enum engine_choice)arguments_choice(arguments, "engine", ENGINE_AUTO);
	if (choice == ENGINE_USER ||
	    (choice == ENGINE_AUTO && !is_out_of_reach(arguments->operands[0])))
		return NULL;
	struct error *why = kernel_recorder_create(ret), *err = NULL;
	if (why && choice == ENGINE_KERNEL)
		err = error_failed("the kernel engine cannot be used: %s", why->message);
	else if (why && why->kind == ERROR_BUG)
		say("warning: using the user engine, as %s", why->message);
	error_destroy(why);
	return err;
}

static struct error *run(const struct arguments *arguments, int *status)
{
	struct profile_options wanted = { .samples = true, .waits = true };
	struct recorded recorded = { 0 };
	struct pid_list pids = { 0 };
	int64_t duration_ns;
	struct error *err = flag_read_duration(arguments, &duration_ns);
	if (!err)
		err = flag_read_pids(arguments, &pids);
	if (!err)
		err = check_subject(arguments, pids.count);
	if (!err)
		err = choose_engine(arguments, &wanted.kernel);
	wanted.pids = pids.items;
	wanted.pid_count = pids.count;
	if (!err)
		err = record_command(arguments, wanted, duration_ns, status, &recorded);
	kernel_recorder_destroy(wanted.kernel);
	free(pids.items);
	return recorded.path ? answer_print(recorded.path) : err;
}

const struct command command_profile = {
	.name = "profile",
	.operands = "[-- COMMAND [ARGUMENT]...]",
	.summary = "Run any program, and show where it works, where it waits, and for whom",
	.details = "It needs no root, no edits and no frame pointers. Samples, waits and the\n"
		   "program's zones go into one trace, for the other commands. The answer is on\n"
		   "stderr, as stdout is the program's.\n",
	.flags = { flags, record_flags, name_flags, gpu_record_flags, vulkan_record_flags },
	.max_operands = SIZE_MAX,
	.runs_program = true,
	.run = run,
};
