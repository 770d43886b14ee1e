/*
 * Who waited for whom in an MPI job, and why? docs/mpi.md has the method.
 *
 * Three words are used throughout:
 * - A *member* is a rank that has a trace file. Members are numbered from 0, so their numbers
 * differ from MPI's when a rank's file is missing.
 * - A *meeting* is one member's side of a message or of a collective. All sides have the same key.
 * - A *place* is where a thread spends time: a function if there are samples; else a zone, an MPI
 * call, or the code before a call where no zone is open.
 *
 * calls.c reads one member at a time, and sides.c and locks.c turn its calls into meetings. waits.c
 * matches the sides of each meeting, and charges each wait to the member that came late. blame.c
 * passes that charge on where the late member was itself waiting. tables.c shows the result.
 *
 * Under `lever summary --mpi`, several lever processes, the *analysis ranks*, each read some of the
 * members. All figures are therefore sums, which can be merged in any order.
 */
#ifndef LEVER_MPI_RANKS_H
#define LEVER_MPI_RANKS_H

#include "cluster/shuffle.h"
#include "import/mpi/trace.h"
#include "trace/nomalloc/catalog.h"
#include "trace/nomalloc/event.h"
#include "util/pattern.h"

enum rank_wait_kind {
	WAIT_LATE_SENDER,
	WAIT_LATE_RECEIVER,
	WAIT_COLLECTIVE,
	WAIT_WINDOW_LOCK,
	WAIT_UNFINISHED,
	RANK_WAIT_KINDS
};

struct member_figures {
	int64_t work_ns; // Time outside MPI, on the threads that call MPI.
	int64_t mpi_ns; // Leaves out MPI_Init, and MPI_Finalize after the last rank has entered it.
	int64_t wait_ns[RANK_WAIT_KINDS];
	int64_t calls;
	int64_t messages, bytes; // Sent point to point.
};

// Two places that are no code of the program's.
#define PLACE_IN_MPI 1 // The late member was in MPI calls, and not waiting for another.
#define PLACE_OTHER 2 // Nothing that the late member did explains the wait.

/**
 * Used as a member's number. In a large collective, the waiters wait for this pool, and the pool
 * waits for the late member. That takes one edge for each member, instead of one for each pair.
 */
#define POOL UINT32_MAX

enum sum_kind {
	SUM_EDGE, // How long one member waited for another.
	SUM_CAUSE, // The waiting that a member caused directly, by its time at one place.
	SUM_CALL, // The waits of one kind in one MPI call.
	// A member's trace ends within this call, which began at `min_ns` and was last seen at
	// `max_ns`. `count` is 0 for one that is no wait, such as MPI_Abort.
	SUM_STUCK,
	SUM_LAST, // Where a member that did not finish was in the end, for `ns`.
	SUM_PLACE, // A place's self time, over all members.
};

/** What a sum is about. `kind` says which part of the union is in use. */
struct sum_key {
	uint32_t kind;
	union {
		struct {
			uint32_t waiter, late_member;
		} edge;
		struct {
			uint32_t member, place;
		} cause;
		struct {
			uint32_t place;
			union {
				uint32_t rank_wait_kind; // For SUM_CALL.
				uint32_t member; // For SUM_STUCK and SUM_LAST.
			};
		} at; // For the other kinds.
		uint32_t words[2]; // For code that treats all kinds alike.
	};
};

struct sum {
	struct sum_key key;
	uint32_t max_member; // The one that had `max_ns`.
	union {
		struct { // For SUM_EDGE: the wait, split by what the late member was doing.
			int64_t late_work_ns, late_mpi_ns;
		};
		struct { // For the other kinds. `count` is of waits, or for SUM_PLACE of members.
			int64_t ns, count;
		};
	};
	int64_t min_ns, max_ns; // Of the things that `count` counts.
};

struct rank_totals {
	int64_t first, last; // The times of the job's first and last events.
	uint64_t unreceived, unsent; // Messages that have only one side in the trace.
	uint64_t early; // Messages that seem to arrive before they were sent,
	int64_t earliest_ns; // and the most by which one does.
};

/** The analysis of one job. */
struct ranks {
	struct mpi_job *job;
	struct cluster *cluster;
	bool partial; // Only a time range was read, so messages with one side are to be expected.
	struct catalog places; // A place's number is that of its site in this catalog.
	struct member_figures *figures; // For each member.
	struct rank_totals totals;
	struct intern sum_keys; // Gives each key its index in `sums`.
	VECTOR(struct sum) sums; // Sorted by key once the analysis is settled.
	struct shuffle meetings;
	struct calls *calls;
	bool settled;
};

struct ranks *ranks_create(struct mpi_job *job, const struct catalog *catalog,
			   struct cluster *cluster);
void ranks_destroy(struct ranks *ranks);

/** Returns the sink for one member's events. Call ranks_leave() after the last of them. */
struct sink *ranks_enter(struct ranks *ranks, const struct job_part *part);
void ranks_leave(struct ranks *ranks);

/** Find the waits. Every analysis rank calls this after its last member; the first gets the result.
 */
void ranks_settle(struct ranks *ranks);

/**
 * Once they are settled, add the tables "causes", "waits", "imbalance", "ranks" and "clocks", for
 * all these jobs. Returns lines for the headline, each after a newline; free them.
 */
char *ranks_tabulate(struct ranks *const *jobs, size_t count, const struct name_filter *names,
		     size_t top, struct result *result);

// The rest is for this folder's own files.

/** Merge `sum` into the one with its key. For a single value, set `min_ns` and `max_ns` to it. */
void ranks_add_sum(struct ranks *ranks, struct sum sum);

#define WINDOW_PLACES 6

/**
 * What a thread did on its way to a call: since it last made that call to the same peer, or since
 * all ranks last met. Comparing the windows of the two sides shows why one of them came late.
 */
struct window {
	float mpi_ns; // Time within MPI calls.
	struct stay {
		uint32_t place; // 0 in the entries that are not used.
		float ns;
	} stays[WINDOW_PLACES]; // The places where it spent most time, longest first.
};

enum meeting_flag {
	MEETING_SENDS = 1,
	MEETING_RECEIVES = 2,
	MEETING_COLLECTIVE = 4,
	MEETING_WAITS = 8, // The call blocks, so its time can be a wait.
	MEETING_NEEDED = 16, // The other sides of the collective cannot finish without this one.
	MEETING_SEVERAL = 32, // The call waits for other meetings too, as MPI_Waitall does.
	MEETING_FINALIZE = 64,
	MEETING_DELIVERS = 128, // The call waits for a send that an earlier call began.
	MEETING_POSTS = 256, // The call posted the receive, which a later one completed.
	MEETING_LOCK = 512, // It may wait for a window's lock; or else it releases that.
	MEETING_EXCLUSIVE = 1024,
};

/** One member's side of a message or a collective. */
struct meeting {
	uint64_t key;
	int64_t enter, exit; // Of the call.
	uint32_t member;
	uint32_t call; // Its place.
	uint16_t thread, flags;
	union {
		uint32_t order; // In a scan, which needs only lower ranks: its own rank there,
				// plus 1.
		uint32_t target; // The rank whose lock it is, plus 1; or 0 for all of them.
	};
	uint32_t epoch_us; // How long before `enter` it asked for that lock.
	struct window window;
};

struct calls *calls_create(struct ranks *ranks, const struct catalog *catalog);
void calls_destroy(struct calls *calls);

/** Find the waits, and add their sums. `places` maps our numbers for places to the shared ones. */
void waits_find(struct ranks *ranks, const uint32_t *places);

/** Count the calls that never returned as waits. It needs every member's sums. */
void waits_find_unfinished(struct ranks *ranks);

struct cause {
	uint32_t member, place;
	int64_t ns; // All the waiting that it caused, along chains of members too.
	int64_t direct_ns; // The part for which others waited for this member itself.
};

/** The waiting that each member and place caused. The analysis must be settled. To be freed. */
struct cause *blame_follow(const struct ranks *ranks, size_t *ret_count);

#endif
