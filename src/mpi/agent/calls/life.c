/* The start and the end of MPI. */
#include "mpi/agent/calls/clock_offsets.h"
#include "mpi/agent/calls/comms.h"

#include <stdlib.h>

struct world world = { .lock = PTHREAD_MUTEX_INITIALIZER };

__thread uint64_t open_call;

static struct {
	const struct call *call;
	uintptr_t frame;
	struct zone zone;
} finalize;

/**
 * MPI_Finalize first deletes the attributes of MPI_COMM_SELF, newest first, and their callbacks may
 * still communicate. This is the oldest one's, so only now may this rank wait for the others.
 */
static int end_world(MPI_Comm comm, int key, void *value, void *state)
{
	(void)comm, (void)key, (void)value, (void)state;
	if (!finalize.call)
		return MPI_SUCCESS;
	*finalize.call->guard = finalize.frame;
	world.running = false;
	zone_open(&finalize.zone, finalize.call);
	fields_put_hex(&finalize.zone.fields, FIELD_MPI_COLLECTIVE, hash_three(world.run, 0, 4));
	fields_put(&finalize.zone.fields, FIELD_BLOCKING, 1);
	fields_put(&finalize.zone.fields, FIELD_MPI_NEEDED, 1);
	struct rank_reading reading = clocks_end();
	lever_private_attach(ATTACHMENT_MPI, RANK_END, &reading, sizeof(reading));
	return MPI_SUCCESS;
}

static int started(struct zone *zone, int result)
{
	if (result != MPI_SUCCESS)
		return zone_close(zone, result);
	int level = MPI_THREAD_MULTIPLE;
	PMPI_Query_thread(&level);
	PMPI_Comm_rank(MPI_COMM_WORLD, &world.rank);
	PMPI_Comm_size(MPI_COMM_WORLD, &world.size);
	PMPI_Comm_group(MPI_COMM_WORLD, &world.group);
	world.threaded |= level == MPI_THREAD_MULTIPLE;

	// Even a rank that cannot record takes part, as the others wait for it.
	struct rank_reading reading = clocks_start();
	lever_private_attach(ATTACHMENT_MPI, RANK_START, &reading, sizeof(reading));
	comm_add(MPI_COMM_WORLD, hash_three(world.run, 0, 3));
	int key;
	PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, end_world, &key, NULL);
	PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
	if (world.size > 1 && getenv(RANK_ALONE_VARIABLE))
		lever_private_note(
			"all ranks went into one file, so their waits are unknown; each needs "
			"a lever of its own, as in mpirun -n N lever record --mpi -- PROGRAM",
			0);
	world.running = true;
	return zone_close(zone, result);
}

WRAP(Init, int *argc, char ***argv)
{
	struct zone zone;
	zone_open(&zone, call);
	return started(&zone, NEXT(Init)(argc, argv));
}

WRAP(Init_thread, int *argc, char ***argv, int required, int *provided)
{
	struct zone zone;
	zone_open(&zone, call);
	return started(&zone, NEXT(Init_thread)(argc, argv, required, provided));
}

LEVER_API int lever_wrap_Finalize(const struct call *call)
{
	bool outermost = world.running && !finalize.call;
	if (outermost) {
		finalize.call = call;
		finalize.frame = *call->guard;
	}
	*call->guard = 0;
	int result = NEXT(Finalize)();
	return outermost && !world.running ? zone_close(&finalize.zone, result) : result;
}

/** Its zone stays open, which is how a reader learns who ended the job. */
WRAP(Abort, MPI_Comm comm, int code)
{
	struct zone zone;
	zone_open(&zone, call);
	return zone_close(&zone, NEXT(Abort)(comm, code));
}

#if LEVER_MPI_4
/** A program that has only sessions has no world over which to measure clocks. */
WRAP(Session_init, MPI_Info info, MPI_Errhandler handler, MPI_Session *session)
{
	struct zone zone;
	zone_open(&zone, call);
	int result = NEXT(Session_init)(info, handler, session);
	if (result == MPI_SUCCESS && !world.running &&
	    PMPI_Group_from_session_pset(*session, "mpi://WORLD", &world.group) == MPI_SUCCESS) {
		PMPI_Group_rank(world.group, &world.rank);
		PMPI_Group_size(world.group, &world.size);
		world.running = world.threaded = true;
	}
	return zone_close(&zone, result);
}

PLAIN_CALL(Session_finalize, (MPI_Session * session), (session))
#endif
