/*
 * Who waited for whom in an MPI job, and why? docs/mpi.md has the method.
 *
 * calls.c goes through one rank at a time, and turns its calls into meetings. waits.c brings the
 * sides of each meeting together, and charges the wait to the side that came late. blame.c passes
 * the charge on where that rank was itself held up. tables.c shows the result.
 */
#ifndef LEVER_MPI_RANKS_H
#define LEVER_MPI_RANKS_H

#include "cluster/shuffle.h"
#include "import/mpi/job.h"
#include "trace/nomalloc/catalog.h"
#include "trace/nomalloc/event.h"
#include "util/pattern.h"

enum wait_kind { WAIT_LATE_SENDER, WAIT_LATE_RECEIVER, WAIT_COLLECTIVE, WAIT_KINDS };

struct member_figures {
	int64_t work_ns; // Outside MPI, on the threads that call it.
	int64_t mpi_ns; // But for MPI_Init, and MPI_Finalize once all have come.
	int64_t wait_ns[WAIT_KINDS];
	int64_t calls, messages, bytes; // The last two of those sent.
};

/** A place is a zone, an MPI call, or the code before a call where no zone is open. */
#define PLACE_IN_MPI 1
#define PLACE_OTHER 2
#define POOL UINT32_MAX // Stands between the sides of a large collective.

enum sum_kind {
	SUM_EDGE, // Who waited, and for whom: time for which that one worked, and was in MPI.
	SUM_CAUSE, // A member and a place: the waiting that it caused directly.
	SUM_CALL, // A place and an enum wait_kind: the time, and how often. `max` is the longest.
	SUM_STUCK, // A place and a member that never left that call.
	SUM_PLACE, // A place: its self time, and on how many members. `min` and `max` are theirs.
};

struct sum_key {
	uint32_t kind, first, second;
};

struct sum {
	struct sum_key key;
	uint32_t max_member;
	int64_t values[2], min, max;
};

struct rank_totals {
	int64_t first, last; // Of all events.
	uint64_t unreceived, unsent, early; // Messages.
	int64_t earliest_ns; // The most by which one seemed to arrive before it was sent.
};

struct ranks {
	struct mpi_job *job;
	struct cluster *cluster;
	bool partial; // Only a view of it is taken.
	struct catalog places; // As its sites.
	struct member_figures *figures; // For each member.
	struct rank_totals totals;
	struct intern sum_keys;
	VECTOR(struct sum) sums;
	struct shuffle meetings;
	struct calls *calls;
	bool settled;
};

struct ranks *ranks_create(struct mpi_job *job, const struct catalog *catalog,
			   struct cluster *cluster);
void ranks_destroy(struct ranks *ranks);

/** Takes the events of one member, up to ranks_leave(). */
struct sink *ranks_enter(struct ranks *ranks, size_t member);
void ranks_leave(struct ranks *ranks);

/** After the last member, on every analysis rank: the first is then left with the whole. */
void ranks_settle(struct ranks *ranks);

/**
 * After that, add "causes", "waits", "imbalance", "ranks" and "clocks", for all these jobs. Returns
 * lines for the headline, each after a newline; free them.
 */
char *ranks_tabulate(struct ranks *const *jobs, size_t count, const struct name_filter *names,
		     size_t top, struct result *result);

// The rest is for this folder's own files.

/** `min` and `max` are the sum's own, so a new one sets both. */
void ranks_add_sum(struct ranks *ranks, struct sum sum);

#define WINDOW_PLACES 6

/** What a thread did in the time that led up to a call, since it last met the same ranks there. */
struct window {
	float mpi_ns;
	struct stay {
		uint32_t place; // 0 after the last.
		float ns;
	} stays[WINDOW_PLACES]; // The longest.
};

enum meeting_flag {
	MEETING_SENDS = 1,
	MEETING_RECEIVES = 2,
	MEETING_COLLECTIVE = 4,
	MEETING_WAITS = 8,
	MEETING_NEEDED = 16, // Others cannot go on without it.
	MEETING_SEVERAL = 32, // Its call waits for other meetings too.
	MEETING_FINALIZE = 64,
	MEETING_DELIVERS = 128, // It waits for a send that an earlier call began.
};

/** One rank's side of a message or a collective. */
struct meeting {
	uint64_t key;
	int64_t enter, exit; // Of the call.
	uint32_t member, call;
	uint16_t thread, flags;
	struct window window;
};

struct calls *calls_create(struct ranks *ranks, const struct catalog *catalog);
void calls_destroy(struct calls *calls);

/** Find the waits, and add their sums. `places` gives each its number among all analysis ranks. */
void waits_find(struct ranks *ranks, const uint32_t *places);

struct cause {
	uint32_t member, place;
	int64_t ns, direct_ns;
};

/** What each member and place caused, in the end. The sums must be in order. To be freed. */
struct cause *blame_follow(const struct ranks *ranks, size_t *ret_count);

#endif
