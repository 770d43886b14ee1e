/*
 * A rank that is not under lever would take any message of ours for the program's, and would match
 * any collective with one of its own. So the ranks first agree by notices, outside MPI's messages:
 *
 *   1. Rank 0 posts "open", with a number that names this roll call.
 *   2. Each other rank that sees it in time posts its answer, and is then bound by rank 0's word.
 *   3. If all answer in time, rank 0 posts "yes". Either way, it then takes "open" down.
 *
 * A rank that gives up has never answered, so there is no "yes" while a rank is back in its
 * program.
 *
 * The notices are symbolic links in the job's folder. Where hosts do not share that, or its disk is
 * full, they go to MPI's name service, which not every launcher has.
 */
#include "mpi/agent/calls/roll_call.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define PATIENCE_VARIABLE "LEVER_MPI_SYNC"
#define PATIENCE_S 30
#define NAP_MIN_NS 100000
#define NAP_MAX_NS (50 * NS_PER_MS)
#define NAMES_AFTER_NS NS_PER_S
// "open" stays up for good if rank 0 was killed, perhaps in an earlier job.
#define VERDICT_GRACE_NS (60 * NS_PER_S)
#define NAME_SIZE 96
#define NUMBER_SIZE 24

enum board { BOARD_FOLDER, BOARD_NAMES, BOARDS };

// An answer's subject is its rank.
enum { SUBJECT_OPEN = -1, SUBJECT_YES = -2 };

struct roll {
	const char *folder;
	unsigned long long launch;
	char number[NUMBER_SIZE];
	int64_t start, patience_ns;
};

static void name_notice(const struct roll *roll, enum board board, int subject, char ret[NAME_SIZE])
{
	// In the folder, a later job's notices replace any that a killed one left. A name that was
	// published cannot be replaced, so those of each roll call differ.
	const char *number = board == BOARD_NAMES && subject != SUBJECT_OPEN ? roll->number : "";
	snprintf(ret, NAME_SIZE, ".lever-roll-call%s.%d", number, subject);
}

/** Opened anew each time, which makes an NFS client look for changes. */
static int open_folder(const struct roll *roll)
{
	return open(roll->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/** Post a notice or, unless `up`, take it down. It says which job and which roll call it is of. */
static bool put(const struct roll *roll, enum board board, int subject, bool up)
{
	char name[NAME_SIZE], text[MPI_MAX_PORT_NAME];
	name_notice(roll, board, subject, name);
	snprintf(text, sizeof(text), "%llx.%d.%s", roll->launch, world.size, roll->number);
	if (board == BOARD_NAMES)
		return (up ? PMPI_Publish_name(name, MPI_INFO_NULL, text) :
			     PMPI_Unpublish_name(name, MPI_INFO_NULL, text)) == MPI_SUCCESS;
	int folder = open_folder(roll);
	if (folder < 0)
		return false;
	unlinkat(folder, name, 0);
	bool done = !up || symlinkat(text, folder, name) == 0;
	close(folder);
	return done;
}

/** Whether this job has such a notice, and of which roll call. */
static bool get(const struct roll *roll, enum board board, int subject, char ret[NUMBER_SIZE])
{
	char name[NAME_SIZE], job[NAME_SIZE], text[MPI_MAX_PORT_NAME] = "";
	name_notice(roll, board, subject, name);
	bool found;
	if (board == BOARD_NAMES) {
		found = PMPI_Lookup_name(name, MPI_INFO_NULL, text) == MPI_SUCCESS;
	} else {
		int folder = open_folder(roll);
		found = folder >= 0 && readlinkat(folder, name, text, sizeof(text) - 1) > 0;
		if (folder >= 0)
			close(folder);
	}
	size_t size = (size_t)snprintf(job, sizeof(job), "%llx.%d.", roll->launch, world.size);
	if (!found || strncmp(text, job, size) != 0)
		return false;
	snprintf(ret, NUMBER_SIZE, "%.*s", NUMBER_SIZE - 1, text + size);
	return true;
}

static bool is_up(const struct roll *roll, enum board board, int subject)
{
	char number[NUMBER_SIZE];
	return get(roll, board, subject, number) && strcmp(number, roll->number) == 0;
}

/** Sleep for longer the longer we have waited. False once that is more than `limit_ns`. */
static bool nap(const struct roll *roll, int64_t limit_ns)
{
	int64_t waited = lvr_monotonic_ns() - roll->start;
	if (waited > limit_ns)
		return false;
	lvr_sleep(LESSER(NAP_MIN_NS + waited / 8, NAP_MAX_NS));
	return true;
}

static bool folder_is_too_slow(const struct roll *roll)
{
	return lvr_monotonic_ns() - roll->start > LESSER(NAMES_AFTER_NS, roll->patience_ns / 4);
}

/** Rank 0's part. `yes` tells on which boards that notice is still to be taken down. */
static bool call(struct roll *roll, bool yes[BOARDS])
{
	snprintf(roll->number, sizeof(roll->number), "%llx",
		 (unsigned long long)hash_three((uint64_t)roll->start, (uint64_t)getpid(), 0));
	bool open[BOARDS] = { put(roll, BOARD_FOLDER, SUBJECT_OPEN, true) }, tried_names = false;
	int next = 1;
	do {
		if (!tried_names && (!open[BOARD_FOLDER] || folder_is_too_slow(roll))) {
			open[BOARD_NAMES] = put(roll, BOARD_NAMES, SUBJECT_OPEN, true);
			tried_names = true;
		}
		while (next < world.size &&
		       ((open[BOARD_FOLDER] && is_up(roll, BOARD_FOLDER, next)) ||
			(open[BOARD_NAMES] && is_up(roll, BOARD_NAMES, next))))
			next++;
	} while (next < world.size && nap(roll, roll->patience_ns));

	// No one reads "yes" while "open" is up, so it can be withdrawn if one board refuses it.
	bool all = next == world.size;
	for (enum board board = 0; board < BOARDS && all; board++)
		all = !open[board] || (yes[board] = put(roll, board, SUBJECT_YES, true));
	for (enum board board = 0; board < BOARDS; board++) {
		if (yes[board] && !all)
			yes[board] = !put(roll, board, SUBJECT_YES, false);
		if (open[board])
			put(roll, board, SUBJECT_OPEN, false);
	}
	return all;
}

/** Answer on one board, if the roll is being called there. */
static bool try_answer(struct roll *roll, enum board board)
{
	return get(roll, board, SUBJECT_OPEN, roll->number) && put(roll, board, world.rank, true);
}

/** Any other rank's part. */
static bool answer(struct roll *roll)
{
	do {
		enum board board = BOARD_FOLDER;
		if (!try_answer(roll, board) &&
		    !(folder_is_too_slow(roll) && try_answer(roll, board = BOARD_NAMES)))
			continue;
		while (is_up(roll, board, SUBJECT_OPEN) &&
		       nap(roll, 2 * roll->patience_ns + VERDICT_GRACE_NS))
			;
		put(roll, board, world.rank, false);
		if (is_up(roll, board, SUBJECT_YES))
			return true;
		// That may have been a killed job's roll call, with this one's still to come.
	} while (nap(roll, roll->patience_ns));
	return false;
}

static int64_t read_patience(void)
{
	const char *wish = getenv(PATIENCE_VARIABLE);
	char *end = NULL;
	long seconds = wish ? strtol(wish, &end, 10) : PATIENCE_S;
	if (wish && (end == wish || *end || seconds < 0 || seconds > INT_MAX))
		seconds = PATIENCE_S;
	return seconds * NS_PER_S;
}

bool roll_call(MPI_Comm *ret)
{
	struct roll roll = { .start = lvr_monotonic_ns(), .patience_ns = read_patience() };
	if (!roll.patience_ns)
		return false;
	int saved_errno = errno;
	char *job = getenv(RANK_JOB_VARIABLE);
	roll.launch = job ? strtoull(job, &job, 16) : 0;
	roll.folder = job && *job == ':' ? job + 1 : "";

	// A name that is not there is an error, which MPI 3 raises on the first and MPI 4 on the
	// second.
	MPI_Comm comms[] = { MPI_COMM_WORLD, MPI_COMM_SELF };
	MPI_Errhandler handlers[ARRAY_SIZE(comms)];
	for (size_t i = 0; i < ARRAY_SIZE(comms); i++) {
		PMPI_Comm_get_errhandler(comms[i], &handlers[i]);
		PMPI_Comm_set_errhandler(comms[i], MPI_ERRORS_RETURN);
	}
	bool yes[BOARDS] = { 0 };
	bool all = world.rank ? answer(&roll) : call(&roll, yes);
	if (!all)
		lever_private_note(
			"not every rank is under 'lever record --mpi', so clocks were not "
			"measured; to record only some, set " PATIENCE_VARIABLE "=0",
			0);
	all = all && PMPI_Comm_dup(MPI_COMM_WORLD, ret) == MPI_SUCCESS;
	if (all) {
		PMPI_Comm_set_errhandler(*ret, handlers[0]);
		PMPI_Barrier(*ret); // All have read "yes" by now.
	}
	for (enum board board = 0; board < BOARDS; board++) {
		if (yes[board])
			put(&roll, board, SUBJECT_YES, false);
	}
	for (size_t i = 0; i < ARRAY_SIZE(comms); i++) {
		PMPI_Comm_set_errhandler(comms[i], handlers[i]);
		PMPI_Errhandler_free(&handlers[i]);
	}
	errno = saved_errno;
	return all;
}
