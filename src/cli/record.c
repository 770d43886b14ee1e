#include "cli/record.h"

#include "cli/shared/flags.h"
#include "cli/shared/print.h"
#include "cluster/launcher.h"
#include "format/command.h"
#include "gpu/commands/record.h"
#include "mpi/commands/record.h"
#include "profile/recording.h"
#include "record/child.h"
#include "record/recorder.h"
#include "trace/trace.h"
#include "util/number.h"
#include "util/path.h"
#include "util/units.h"

#include <errno.h>
#include <stdio.h>

#define DEFAULT_OUTPUT "trace.lever"
#define RATE_MAX_HZ 20000
#define WATCH_NS (20 * NS_PER_MS)

static const struct flag flags[] = {
	{ "sample", 0, NULL, "Sample call stacks too; the program needs no change" },
	{ "waits", 0, NULL,
	  "Record where threads wait, and for whom; the program needs no change" },
	{ 0 },
};

const struct flag record_flags[] = {
	{ "output", 'o', "FILE", "Where to save the trace (default: " DEFAULT_OUTPUT ")" },
	{ "rate", 0, "HZ", "Samples in a second of CPU time (default: about 1000)" },
	{ "allocations", 0, NULL, "Record what allocates memory, the peak and the leaks" },
	{ "keep-last", 0, "SIZE",
	  "Keep only the newest events, in a file of this size, such as 100M" },
	{ "functions", 0, NULL, "Record the functions of code built with -finstrument-functions" },
	{ "depth", 0, "N", "Record at most N functions deep; 0 is no limit" },
	{ "mpi", 0, NULL,
	  "Record MPI's calls, as one rank under mpirun or srun; FILE is then a folder" },
	{ 0 },
};

static struct error *read_flags(const struct arguments *arguments, struct file_options *options,
				struct name_filter *functions, struct profile_options *profile)
{
	const char *size = arguments_get(arguments, "keep-last");
	if (size && !lvr_keep_last_parse(size, &options->keep_last))
		return error_usage("--keep-last: '%s' is not " KEEP_LAST_RULE, size);

	uint64_t depth = 0, rate = 0;
	struct error *err = flag_read_count(arguments, "depth", UINT32_MAX, &depth);
	if (!err)
		err = flag_read_count(arguments, "rate", RATE_MAX_HZ, &rate);
	if (!err)
		err = name_flags_read(arguments, functions);
	if (err)
		return err;
	options->max_depth = (uint32_t)depth;
	options->flags = name_filter_is_set(functions) ? FILE_FILTERED : 0;
	if (arguments_get(arguments, "rate") && (!rate || !profile->samples))
		return error_usage("%s", rate ? "--rate needs --sample" :
						"--rate: it takes at least 1 sample a second");
	profile->period_ns = rate ? (uint32_t)(NS_PER_S / rate) : 0;
	profile->allocations = arguments_get(arguments, "allocations");
	// Zones have one ring of that size, and the profile has another.
	options->keep_last /= profile_is_wanted(profile) ? 2 : 1;
	if (arguments_get(arguments, "functions"))
		options->flags |= FILE_FUNCTIONS;
	else if (options->flags || depth)
		return error_usage(
			"--depth, --filter and --exclude choose among functions, so they "
			"need --functions; 'lever summary' can filter zones");
	options->flags |= profile->samples ? FILE_SAMPLED : 0;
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

/** Such as "900 samples and 12 zones". To be freed. */
static char *list_counts(const struct account *account, const struct profile_recording *profile)
{
	const struct {
		uint64_t count;
		const char *noun;
	} kinds[] = { { profile->log.writer.counts[ACTIVITY_SAMPLE], "sample" },
		      { profile->log.writer.counts[ACTIVITY_WAIT], "wait" },
		      { (uint64_t)profile->allocations.count, "allocation" },
		      { account->zones, "zone" } };
	CLEANUP(strings_deinit) struct strings parts = { 0 };
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (kinds[i].count || (!parts.count && i + 1 == ARRAY_SIZE(kinds)))
			strings_add(&parts, "%s %s%s", show_count((int64_t)kinds[i].count).text,
				    kinds[i].noun, plural(kinds[i].count));
	}
	char *text = NULL;
	for (size_t i = 0; i < parts.count; i++)
		format_append(&text, "%s%s",
			      !i		  ? "" :
			      i + 1 < parts.count ? ", " :
						    " and ",
			      parts.items[i]);
	return text;
}

/** The recorder counts only zones and their like. */
static void count_profile(struct account *account, const struct activity_writer *writer)
{
	for (size_t kind = 0; kind < ACTIVITY_KINDS; kind++)
		account->events += writer->counts[kind];
	account->threads = GREATER(account->threads, writer->threads);
	account->processes = GREATER(account->processes, writer->processes);
}

static void give_account(const char *path, const struct child *child, const struct account *account,
			 const struct profile_recording *profile, const char *command)
{
	CLEANUP(result_deinit) struct result result = { 0 };
	AUTO_FREE char *absent = NULL;
	if (profile_recording_lacks_agent(profile))
		result_warn(&result, "no samples: %s", absent = sampler_why_absent(command));
	losses_report(&account->losses, path, &result);
	for (size_t i = 0; i < account->notes.count; i++)
		result_warn(&result, "%s", account->notes.items[i]);
	if (account->events && account->header.flags & FILE_FUNCTIONS && !account->functions)
		result_warn(&result, "no functions: %s",
			    recording_advice(&account->header, &account->notes));
	print_warnings(&result);

	AUTO_FREE char *ending = child->signal ?
					 format("; the program was killed by signal %d (%s)",
						child->signal, strsignal(child->signal)) :
					 format("%s", "");
	if (!account->events) {
		say("recorded no %s in %s%s", profile->sampler.shm ? "samples" : "zones", path,
		    ending);
		if (account->losses.count[LOSS_DROPPED])
			say("next: make room, or choose another place with -o");
		else if (!account->losses.count[LOSS_STILL_RECORDING] && !absent)
			say("next: %s", recording_advice(&account->header, &account->notes));
		return;
	}
	AUTO_FREE char *processes =
		account->processes > 1 ?
			format(" of %s processes", show_count(account->processes).text) :
			format("%s", "");
	AUTO_FREE char *counts = list_counts(account, profile);
	say("recorded %s on %s thread%s%s in %s (%s)%s", counts, show_count(account->threads).text,
	    plural(account->threads), processes, path, show_bytes(account->bytes).text, ending);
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
	if (!arguments->operands[0] || (error != ENOSPC && error != EDQUOT && error != EFBIG))
		return cannot_record(path, error, options);
	struct error *err = child_start(child, arguments->operands, environment);
	if (err)
		return err;
	child_wait(child);
	return cannot_record(path, error, options);
}

/** A program that was ended because its time was up has not failed. */
static void wait_for_command(struct child *child, int64_t duration_ns)
{
	if (child_wait_for(child, duration_ns))
		return;
	child_end(child);
	child->status = child->signal = 0;
}

/** Until the time is up, the user interrupts, or the processes end. They get no signal. */
static void watch_running(const struct profile_options *wanted, const struct child *none,
			  int64_t duration_ns)
{
	if (duration_ns == INT64_MAX)
		say("recording until %s, or Ctrl-C",
		    wanted->pid_count > 1 ? "the processes end" : "the process ends");
	int64_t start = lvr_monotonic_ns();
	for (size_t ended = 0; ended < wanted->pid_count;) {
		int64_t left = duration_ns - (lvr_monotonic_ns() - start);
		if (lvr_proc_is_gone(wanted->pids[ended], true))
			ended++;
		else if (left <= 0 || child_is_interrupted(none, LESSER(left, WATCH_NS)))
			return;
	}
}

struct error *record_command(const struct arguments *arguments, struct profile_options wanted,
			     int64_t duration_ns, int *status, struct recorded *ret)
{
	const char *path = arguments_get(arguments, "output");
	path = path ? path : DEFAULT_OUTPUT;
	struct file_options options = { .creator = lvr_proc_self() };
	CLEANUP(name_filter_deinit) struct name_filter functions = { 0 };
	CLEANUP(strings_deinit) struct strings environment;
	environment_init(&environment);

	struct error *err = read_flags(arguments, &options, &functions, &wanted);
	if (!err)
		err = check_output(path);
	const char *command = arguments->operands[0];
	if (!err && command)
		err = child_check(command, status);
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
		if (rank.path)
			rank_cancel(&rank);
		err = run_unrecorded(arguments, &child, &environment, path, error, &options);
		*status = child.status;
		return err;
	}

	if (rank.path)
		rank_identify(&rank, &recorder.file);
	AUTO_FREE char *address = recorder_address(&recorder);
	CLEANUP(profile_recording_deinit) struct profile_recording profile = { 0 };
	environment_set(&environment, RECORDING_VARIABLE, address);
	if (profile_is_wanted(&wanted))
		err = profile_recording_start(&profile, wanted, &recorder.file, &environment);
	if (!err && command)
		err = child_start(&child, arguments->operands, &environment);
	if (err) {
		profile_recording_stop(&profile);
		recorder_cancel(&recorder);
		if (rank.path)
			rank_cancel(&rank);
		*status = child.status;
		return err;
	}
	recorder_start(&recorder);
	if (rank.path)
		rank_keep_old(&rank);
	if (command)
		wait_for_command(&child, duration_ns);
	else
		watch_running(&wanted, &child, duration_ns);
	if (rank.path)
		rank_note_exit(&recorder.file, &child);
	*status = child.status;

	profile_recording_stop(&profile);
	struct command_outcome outcome = { child.wall_ns, child.cpu_ns, child.preemptions,
					   child.status };
	if (command)
		recording_attach(&recorder.file, ATTACHMENT_COMMAND, COMMAND_OUTCOME,
				 STR_OF(outcome));
	struct account account = { 0 };
	err = recorder_finish(&recorder, child.pid, &account);
	count_profile(&account, &profile.log.writer);
	if (!err && rank.path)
		mpi_record_account(&rank, &child, &account);
	else if (!err)
		give_account(path, &child, &account, &profile, command);
	strings_deinit(&account.notes);
	if (err)
		return err;
	bool unsampled = profile_recording_lacks_agent(&profile);
	if (!*status && !account.events && (account.losses.count[LOSS_DROPPED] || unsampled))
		*status = EXIT_FAILED;
	if (account.events && !rank.path)
		*ret = (struct recorded){ path, account.has_ticks };
	return NULL;
}

static struct error *run(const struct arguments *arguments, int *status)
{
	struct profile_options wanted = { .samples = arguments_get(arguments, "sample"),
					  .waits = arguments_get(arguments, "waits") };
	struct recorded recorded = { 0 };
	struct error *err = record_command(arguments, wanted, INT64_MAX, status, &recorded);
	if (recorded.path) {
		AUTO_FREE char *quoted = shell_quote(recorded.path);
		say("next: lever %s %s", recorded.has_ticks ? "kernel" : "summary", quoted);
	}
	return err;
}

const struct command command_record = {
	.name = "record",
	.operands = "-- COMMAND [ARGUMENT]...",
	.summary = "Run a program and save a trace",
	.details = "Every thread and every process that the command starts goes into one trace,\n"
		   "which survives a crash of the program or of lever. The previous trace is kept\n"
		   "as FILE.old. --depth, --filter and --exclude choose among the functions.\n"
		   "'lever profile' is this with --sample and --waits, and then the answer.\n"
		   "For an MPI job: mpirun -n 4 lever record --mpi -o job.lever -- ./program\n",
	.flags = { flags, record_flags, name_flags, gpu_record_flags, vulkan_record_flags },
	.min_operands = 1,
	.max_operands = SIZE_MAX,
	.runs_program = true,
	.run = run,
};
