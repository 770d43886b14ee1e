#include "gpu/commands/record.h"
#include "cli/shared/flags.h"
#include "cli/shared/print.h"
#include "cluster/launcher.h"
#include "mpi/commands/record.h"
#include "profile/sample_log.h"
#include "record/child.h"
#include "record/recorder.h"
#include "trace/trace.h"
#include "util/path.h"
#include "util/units.h"

#include <errno.h>
#include <stdio.h>

#define DEFAULT_OUTPUT "trace.lever"

static const struct flag flags[] = {
	{ "output", 'o', "FILE", "Where to save the trace (default: " DEFAULT_OUTPUT ")" },
	{ "keep-last", 0, "SIZE",
	  "Keep only the newest events, in a file of this size, such as 100M" },
	{ "sample", 0, NULL,
	  "Sample call stacks instead of recording zones; the program needs no change" },
	{ "functions", 0, NULL, "Record the functions of code built with -finstrument-functions" },
	{ "depth", 0, "N", "Record at most N functions deep; 0 is no limit" },
	{ "mpi", 0, NULL,
	  "Record MPI's calls, as one rank under mpirun or srun; FILE is then a folder" },
	{ 0 },
};

static struct error *read_flags(const struct arguments *arguments, struct file_options *options,
				struct name_filter *functions)
{
	const char *size = arguments_get(arguments, "keep-last");
	if (size && !lvr_keep_last_parse(size, &options->keep_last))
		return error_usage("--keep-last: '%s' is not " KEEP_LAST_RULE, size);

	uint64_t depth = 0;
	struct error *err = flag_read_count(arguments, "depth", UINT32_MAX, &depth);
	if (!err)
		err = name_flags_read(arguments, functions);
	if (err)
		return err;
	options->max_depth = (uint32_t)depth;
	options->flags = name_filter_is_set(functions) ? FILE_FILTERED : 0;
	if ((size || arguments_get(arguments, "functions")) && arguments_get(arguments, "sample"))
		return error_usage(
			"--sample records only samples, and keeps them all, so it does not "
			"go with --functions or --keep-last");
	if (arguments_get(arguments, "functions"))
		options->flags |= FILE_FUNCTIONS;
	else if (options->flags || depth)
		return error_usage(
			"--depth, --filter and --exclude choose among functions, so they "
			"need --functions; 'lever summary' can filter zones");
	options->flags |= arguments_get(arguments, "sample") ? FILE_SAMPLED : 0;
	return NULL;
}

static struct error *check_output(const char *path)
{
	static const char *const exports[] = { ".json", ".json.gz", ".pftrace" };
	for (size_t i = 0; i < ARRAY_SIZE(exports); i++) {
		if (str_ends_with(str_from(path), str_from(exports[i])))
			return error_usage("-o %s: a recording is a .lever file; make a %s of it "
					   "afterwards with 'lever export'",
					   path, exports[i]);
	}
	return NULL;
}

static void give_account(const char *path, const struct child *child, const struct account *account,
			 const struct sample_log *log, const char *command)
{
	CLEANUP(result_deinit) struct result result = { 0 };
	AUTO_FREE char *absent = NULL;
	if (sample_log_lacks_agent(log))
		result_warn(&result, "no samples: %s", absent = sampler_why_absent(command));
	losses_report(&account->losses, path, &result);
	for (size_t i = 0; i < account->notes.count; i++)
		result_warn(&result, "%s", account->notes.items[i]);
	if (account->events && account->header.flags & FILE_FUNCTIONS && !account->functions)
		result_warn(&result, "no functions: %s", recording_advice(&account->header));
	print_warnings(&result);

	AUTO_FREE char *ending = child->signal ?
					 format("; the program was killed by signal %d (%s)",
						child->signal, strsignal(child->signal)) :
					 format("%s", "");
	if (!account->events) {
		say("recorded no %s in %s%s", log->sampler.shm ? "samples" : "zones", path, ending);
		if (account->losses.count[LOSS_DROPPED])
			say("next: make room, or choose another place with -o");
		else if (!account->losses.count[LOSS_STILL_RECORDING] && !absent)
			say("next: %s", recording_advice(&account->header));
		return;
	}
	AUTO_FREE char *processes =
		account->processes > 1 ?
			format(" of %s processes", show_count(account->processes).text) :
			format("%s", "");
	AUTO_FREE char *quoted = shell_quote(path);
	uint64_t count = log->sampler.shm ? log->sampler.samples : account->zones;
	say("recorded %s %s%s on %s thread%s%s in %s (%s)%s", show_count((int64_t)count).text,
	    log->sampler.shm ? "sample" : "zone", plural(count), show_count(account->threads).text,
	    plural(account->threads), processes, path, show_bytes(account->bytes).text, ending);
	say("next: lever %s %s", account->has_ticks ? "kernel" : "summary", quoted);
}

static struct error *cannot_record(const char *path, int error, const struct file_options *options)
{
	bool rivals = error == EBUSY && !(options->flags & FILE_RANK) && launcher_place().size > 1;
	return error_failed("cannot record to %s: %s; %s", path, lvr_file_strerror(error),
			    rivals ? "for the ranks of a job, use --mpi" :
				     "choose another place with -o");
}

/** A full disk is no reason to keep the program from its work. */
static struct error *run_unrecorded(const struct arguments *arguments, struct child *child,
				    struct strings *environment, const char *path, int error,
				    const struct file_options *options)
{
	if (error != ENOSPC && error != EDQUOT && error != EFBIG)
		return cannot_record(path, error, options);
	struct error *err = child_start(child, arguments->operands, environment);
	if (err)
		return err;
	child_wait(child);
	return cannot_record(path, error, options);
}

static struct error *run(const struct arguments *arguments, int *status)
{
	const char *path = arguments_get(arguments, "output");
	path = path ? path : DEFAULT_OUTPUT;
	struct file_options options = { .creator = lvr_proc_self() };
	CLEANUP(name_filter_deinit) struct name_filter functions = { 0 };
	CLEANUP(strings_deinit) struct strings environment;
	environment_init(&environment);

	struct error *err = read_flags(arguments, &options, &functions);
	if (!err)
		err = check_output(path);
	if (!err)
		err = child_check(arguments->operands[0], status);
	CLEANUP(rank_recording_deinit) struct rank_recording rank = { 0 };
	if (!err && arguments_get(arguments, "mpi"))
		err = mpi_record_prepare(arguments, path, &options, &environment, &rank);
	if (!err && options.flags & FILE_FUNCTIONS)
		err = environment_preload(&environment, "functions");
	if (!err)
		err = gpu_record_prepare(arguments, &options, &environment);
	if (err)
		return err;

	struct child child;
	struct recorder recorder;
	child_init(&child);
	int error = rank.path ? rank_make_folder(&rank) : 0;
	path = rank.path && !error ? rank.path : path;
	if (!error)
		error = recorder_init(&recorder, path, &options, &functions);
	if (error) {
		err = run_unrecorded(arguments, &child, &environment, path, error, &options);
		*status = child.status;
		return err;
	}

	if (rank.path)
		rank_identify(&rank, &recorder.file);
	AUTO_FREE char *address = recorder_address(&recorder);
	CLEANUP(sample_log_deinit) struct sample_log log = { 0 };
	if (options.flags & FILE_SAMPLED)
		err = sample_log_start(&log, &recorder.file, &environment);
	else
		environment_set(&environment, RECORDING_VARIABLE, address);
	if (!err)
		err = child_start(&child, arguments->operands, &environment);
	if (err) {
		sample_log_stop(&log);
		recorder_cancel(&recorder);
		*status = child.status;
		return err;
	}
	recorder_start(&recorder);
	if (rank.path)
		rank_keep_old(&rank);
	child_wait(&child);
	if (rank.path)
		rank_note_exit(&recorder.file, &child);
	*status = child.status;

	sample_log_stop(&log);
	struct account account = { 0 };
	err = recorder_finish(&recorder, child.pid, &account);
	if (!err && rank.path)
		mpi_record_account(&rank, &child, &account);
	else if (!err)
		give_account(path, &child, &account, &log, arguments->operands[0]);
	strings_deinit(&account.notes);
	if (err)
		return err;
	bool unsampled = sample_log_lacks_agent(&log);
	if (!*status && !account.events && (account.losses.count[LOSS_DROPPED] || unsampled))
		*status = EXIT_FAILED;
	return NULL;
}

const struct command command_record = {
	.name = "record",
	.operands = "-- COMMAND [ARGUMENT]...",
	.summary = "Run a program and save a trace",
	.details = "Every thread and every process that the command starts goes into one trace,\n"
		   "which survives a crash of the program or of lever. The previous trace is kept\n"
		   "as FILE.old. --depth, --filter and --exclude choose among the functions.\n"
		   "With --sample, a function's count is of samples, and its times are CPU time.\n"
		   "For an MPI job: mpirun -n 4 lever record --mpi -o job.lever -- ./program\n",
	.flags = { flags, name_flags, gpu_record_flags, vulkan_record_flags },
	.min_operands = 1,
	.max_operands = SIZE_MAX,
	.runs_program = true,
	.run = run,
};
