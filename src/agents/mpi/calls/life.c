/* MPI_Init and MPI_Finalize. */
#include "agents/mpi/calls/clocks.h"
#include "agents/mpi/calls/comms.h"

struct world world = { .lock = PTHREAD_MUTEX_INITIALIZER };

static int started(struct zone *zone, int result)
{
	if (result != MPI_SUCCESS)
		return zone_close(zone, result);
	int level = MPI_THREAD_MULTIPLE;
	PMPI_Query_thread(&level);
	PMPI_Comm_rank(MPI_COMM_WORLD, &world.rank);
	PMPI_Comm_size(MPI_COMM_WORLD, &world.size);
	world.threaded = level == MPI_THREAD_MULTIPLE;

	// Even a rank that cannot record takes part, as the others wait for it.
	struct rank_reading reading = clocks_start();
	lever_private_attach(ATTACHMENT_MPI, RANK_START, &reading, sizeof(reading));
	comm_add(MPI_COMM_WORLD, hash_three(world.run, 0, 3));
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
	if (!world.running)
		return NEXT(Finalize)();
	world.running = false;
	struct zone zone;
	zone_open(&zone, call);
	fields_put_hex(&zone.fields, FIELD_MPI_COLLECTIVE, hash_three(world.run, 0, 4));
	fields_put(&zone.fields, FIELD_BLOCKING, 1);
	fields_put(&zone.fields, FIELD_MPI_NEEDED, 1);
	struct rank_reading reading = clocks_end();
	lever_private_attach(ATTACHMENT_MPI, RANK_END, &reading, sizeof(reading));
	return zone_close(&zone, NEXT(Finalize)());
}
