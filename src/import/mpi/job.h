/* An MPI job that was recorded: its ranks, and what is known of each. */
#ifndef LEVER_IMPORT_MPI_JOB_H
#define LEVER_IMPORT_MPI_JOB_H

#include "cluster/cluster.h"
#include "import/mpi/clock_offset.h"
#include "trace/table.h"

/** What is learnt by opening a rank's file. */
struct member_facts {
	struct rank_clock clock;
	int64_t start, end; // Of its events, on rank 0's clock.
	uint64_t run;
	uint32_t size; // As MPI gave it, or 0.
	bool has_events, initialised, finalised;
	bool partial; // It is still being recorded, or the end of its file may be lost.
	bool exited;
	struct rank_exit exit;
	char host[sizeof(((struct rank_identity *)0)->host)];
};

/** A rank that has a file. */
struct member {
	uint32_t rank;
	uint64_t bytes;
	struct member_facts facts;
	struct strings remarks; // Its file's warnings.
};

struct mpi_job {
	char *path;
	uint32_t size; // As the launcher gave it, or as far as the files go.
	VECTOR(struct member) members; // In the order of ranks.
	struct strings remarks; // About the folder.
	// Of its first rank, for those whose offset was not measured.
	uint64_t reference_clock;
	int64_t reference_boot_ns; // On the wall clock.
	bool has_start;
	int64_t start; // Of all ranks' events.
	unsigned users;
};

struct mpi_job *job_hold(struct mpi_job *job);
void job_release(struct mpi_job *job);

void member_pack(const struct member *member, struct parcel *parcel);
void member_unpack(struct member *member, struct parcel *parcel);

/** Once every member has been opened. With those that have no file. */
uint32_t job_size(const struct mpi_job *job);

/** Warn of the ranks that are missing, died or lost something, those of one fate together. */
void job_report(const struct mpi_job *job, struct result *result);

/** Builds "rank 3" or "ranks 0-2, 7" from numbers that come in order. Starts zeroed. */
struct rank_list {
	char *text;
	uint32_t first, last; // Of the run that is not in the text yet.
	uint64_t count, runs, unnamed;
};

void rank_list_add(struct rank_list *list, uint32_t first, uint32_t last);
/** To be freed. The list is then spent, but for its `count`. */
char *rank_list_finish(struct rank_list *list);

#endif
