/* ranks SCENARIO [RANK [STEPS]]: MPI programs in which that rank is slow, or dies. */
#include <lever/lever.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define LARGE (1 << 17) // Too large to be sent before its receive is posted.

void make_every_call(int rank);
void turn_corners(int rank);

static int rank, size, chosen, steps, left, right;

/** The slow zone is not the last before the call, nor the longest of a usual rank. */
static void work(void)
{
	{
		LEVER_ZONE("solve");
		usleep(rank == chosen ? 31000 : 1000);
	}
	LEVER_ZONE("tidy");
	usleep(4000);
}

static void step_reduce(void)
{
	int sum = rank;
	MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

static void step_ring(void)
{
	int token = rank;
	MPI_Sendrecv_replace(&token, 1, MPI_INT, right, 0, left, 0, MPI_COMM_WORLD,
			     MPI_STATUS_IGNORE);
}

static void step_halo(void)
{
	int in[2];
	MPI_Request requests[4];
	MPI_Irecv(&in[0], 1, MPI_INT, left, 0, MPI_COMM_WORLD, &requests[0]);
	MPI_Irecv(&in[1], 1, MPI_INT, right, 1, MPI_COMM_WORLD, &requests[1]);
	MPI_Isend(&rank, 1, MPI_INT, right, 0, MPI_COMM_WORLD, &requests[2]);
	MPI_Isend(&rank, 1, MPI_INT, left, 1, MPI_COMM_WORLD, &requests[3]);
	MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

/** All send to the slow rank, which no one receives from. */
static void step_funnel(void)
{
	static char data[LARGE];
	for (int i = 1; i < size && rank == chosen; i++)
		MPI_Recv(data, LARGE, MPI_CHAR, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
			 MPI_STATUS_IGNORE);
	if (rank != chosen)
		MPI_Send(data, LARGE, MPI_CHAR, chosen, 0, MPI_COMM_WORLD);
}

/** Note the wall clock, which no test shifts, between two moments on the recording clock. */
static void step_truth(void)
{
	struct timespec now;
	{
		LEVER_ZONE("reading");
		clock_gettime(CLOCK_REALTIME, &now);
	}
	LEVER_COUNTER("truth", (double)(now.tv_sec % 1000000) * 1e9 + (double)now.tv_nsec);
	step_halo();
}

static void *chatter(void *unused)
{
	for (int i = 0; i < 200; i++)
		step_halo();
	return unused;
}

static void run_threads(void)
{
	pthread_t threads[3];
	for (int i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, chatter, NULL);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
}

/** Each rank takes one message of any tag from the next, and should find nothing else. */
static void take_any(void)
{
	int value = -1, more;
	MPI_Status status;
	MPI_Sendrecv(&rank, 1, MPI_INT, left, 7, &value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG,
		     MPI_COMM_WORLD, &status);
	MPI_Barrier(MPI_COMM_WORLD);
	MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &more, MPI_STATUS_IGNORE);
	if (value != right || status.MPI_TAG != 7 || more)
		printf("rank %d got a message that no rank sent\n", rank);
}

static void run_steps(const char *scenario)
{
	void (*step)(void) = strcmp(scenario, "ring") == 0   ? step_ring :
			     strcmp(scenario, "halo") == 0   ? step_halo :
			     strcmp(scenario, "funnel") == 0 ? step_funnel :
			     strcmp(scenario, "truth") == 0  ? step_truth :
							       step_reduce;
	for (int i = 0; i < steps; i++) {
		if (strcmp(scenario, "crowd") == 0) {
			LEVER_ZONE("solve"); // Here all but that rank are slow.
			usleep(rank == chosen ? 0 : 100000);
		} else {
			work();
		}
		if (strcmp(scenario, "die") == 0 && rank == chosen && i == 3) {
			LEVER_ZONE("last words");
			raise(SIGKILL);
		}
		step();
	}
}

int main(int argc, char **argv)
{
	const char *scenario = argc > 1 ? argv[1] : "reduce";
	chosen = argc > 2 ? (int)strtol(argv[2], NULL, 10) : -1;
	steps = argc > 3 ? (int)strtol(argv[3], NULL, 10) : 10;
	int threaded = strcmp(scenario, "threads") == 0, provided;
	if (threaded)
		MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
	else
		MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	left = (rank + size - 1) % size;
	right = (rank + 1) % size;

	if (threaded)
		run_threads();
	else if (strcmp(scenario, "calls") == 0)
		make_every_call(rank);
	else if (strcmp(scenario, "any") == 0)
		take_any();
	else if (strcmp(scenario, "corners") == 0)
		turn_corners(rank);
	else
		run_steps(scenario);
	MPI_Finalize();
	if (rank == 0)
		printf("%d ranks done\n", size);
	return 0;
}
