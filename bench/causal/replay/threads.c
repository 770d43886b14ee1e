/* replay_workload NAME: a batch program of about half a second, one for each way that threads meet.
 */
#include "work.h"

#include <pthread.h>
#include <semaphore.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define TASKS 300

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;

static void *start(void *body)
{
	((void (*)(void))body)();
	return NULL;
}

/** Two threads, and `meanwhile` on this one. Any may be NULL. */
static void run(void (*one)(void), void (*two)(void), void (*meanwhile)(void))
{
	void (*bodies[])(void) = { one, two };
	pthread_t threads[2];
	pthread_barrier_init(&barrier, NULL, 2);
	for (int i = 0; i < 2 && bodies[i]; i++)
		pthread_create(&threads[i], NULL, start, (void *)bodies[i]);
	if (meanwhile)
		meanwhile();
	for (int i = 0; i < 2 && bodies[i]; i++)
		pthread_join(threads[i], NULL);
}

static void leader(void)
{
	for (int i = 0; i < 200; i++) {
		first_target(2000 * US);
		other_work(300 * US);
		pthread_barrier_wait(&barrier);
	}
}

static void follower(void)
{
	for (int i = 0; i < 200; i++) {
		second_target(1400 * US);
		pthread_barrier_wait(&barrier);
	}
}

static void sleeper(void)
{
	for (int i = 0; i < 200; i++) {
		second_target(1000 * US);
		usleep(1500);
		pthread_barrier_wait(&barrier);
	}
}

static void by_barrier(void)
{
	run(follower, NULL, leader);
}

static void with_sleeps(void)
{
	run(sleeper, NULL, leader);
}

static pthread_cond_t filled = PTHREAD_COND_INITIALIZER, emptied = PTHREAD_COND_INITIALIZER;
static long given, taken, depth;

static void give(void)
{
	pthread_mutex_lock(&mutex);
	while (given - taken == depth)
		pthread_cond_wait(&emptied, &mutex);
	given++;
	pthread_cond_broadcast(&filled);
	pthread_mutex_unlock(&mutex);
}

/** The task's number, or -1 after the last. */
static long take(void)
{
	pthread_mutex_lock(&mutex);
	while (given == taken && taken < TASKS)
		pthread_cond_wait(&filled, &mutex);
	long task = taken < TASKS ? taken++ : -1;
	pthread_cond_signal(&emptied);
	pthread_mutex_unlock(&mutex);
	return task;
}

static void do_task(long task)
{
	if (task % 3)
		first_target(uneven(3000 * US, task));
	else
		second_target(uneven(3500 * US, task));
}

static void pool_worker(void)
{
	for (long task; (task = take()) >= 0;)
		do_task(task);
}

static void feed(void)
{
	for (int i = 0; i < TASKS; i++)
		give();
}

static void by_pool(void)
{
	depth = 4;
	run(pool_worker, pool_worker, feed);
}

static void consume(void)
{
	for (long task; (task = take()) >= 0;)
		second_target(task % 20 < 10 ? 2000 * US : 300 * US);
}

static void produce(void)
{
	for (int i = 0; i < TASKS; i++) {
		first_target(uneven(1500 * US, i));
		give();
	}
}

static void by_queue(void)
{
	depth = 2;
	run(consume, NULL, produce);
}

static sem_t items, room;

static void semaphore_consumer(void)
{
	for (int i = 0; i < TASKS; i++) {
		sem_wait(&items);
		second_target(uneven(1000 * US, i));
		sem_post(&room);
	}
}

static void semaphore_producer(void)
{
	for (int i = 0; i < TASKS; i++) {
		sem_wait(&room);
		first_target(uneven(1600 * US, i + TASKS));
		sem_post(&items);
	}
}

static void by_semaphore(void)
{
	sem_init(&items, 0, 0);
	sem_init(&room, 0, 3);
	run(semaphore_consumer, NULL, semaphore_producer);
}

static void locker(void)
{
	for (long i; (i = __atomic_fetch_add(&taken, 1, __ATOMIC_RELAXED)) < 500;) {
		second_target(uneven(800 * US, i));
		pthread_mutex_lock(&mutex);
		first_target(uneven(800 * US, i * i));
		pthread_mutex_unlock(&mutex);
	}
}

static void by_mutex(void)
{
	run(locker, NULL, locker);
}

static void counter_worker(void)
{
	for (long task; (task = __atomic_fetch_add(&taken, 1, __ATOMIC_RELAXED)) < TASKS;)
		do_task(task);
}

static void by_counter(void)
{
	run(counter_worker, counter_worker, NULL);
}

static void spin_at_barrier(int round)
{
	static int arrivals;
	__atomic_add_fetch(&arrivals, 1, __ATOMIC_ACQ_REL);
	while (__atomic_load_n(&arrivals, __ATOMIC_ACQUIRE) < 2 * (round + 1))
		continue;
}

static void spinning_leader(void)
{
	for (int i = 0; i < 100; i++) {
		first_target(uneven(4400 * US, i));
		spin_at_barrier(i);
	}
}

static void spinning_follower(void)
{
	for (int i = 0; i < 100; i++) {
		second_target(uneven(2600 * US, i * i));
		spin_at_barrier(i);
	}
}

static void by_spinning(void)
{
	run(spinning_follower, NULL, spinning_leader);
}

static void openmp_static(void)
{
	for (int round = 0; round < 60; round++) {
		other_work(1500 * US);
#pragma omp parallel for schedule(static) num_threads(2)
		for (int i = 0; i < 8; i++)
			i < 4 ? first_target(1600 * US) : second_target(1000 * US);
	}
}

static void openmp_dynamic(void)
{
	for (int round = 0; round < 30; round++) {
		other_work(1500 * US);
#pragma omp parallel for schedule(dynamic) num_threads(2)
		for (int i = 0; i < 16; i++)
			i % 2 ? first_target(uneven(2400 * US, i)) :
				second_target(uneven(1200 * US, i));
	}
}

static sqlite3 *database;

static void slow_function(sqlite3_context *context, int count, sqlite3_value **values)
{
	(void)count;
	first_target(600 * US);
	sqlite3_result_value(context, values[0]);
}

static void sqlite_writer(void)
{
	for (int i = 0; i < 250; i++) {
		second_target(uneven(1200 * US, i));
		sqlite3_exec(database, "insert into t values (slow(randomblob(200)))", NULL, NULL,
			     NULL);
	}
}

/** Two threads share one connection, and so its mutex. */
static void in_sqlite(void)
{
	sqlite3_open_v2(":memory:", &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_FULLMUTEX, NULL);
	sqlite3_create_function(database, "slow", 1, SQLITE_UTF8, NULL, slow_function, NULL, NULL);
	sqlite3_exec(database, "create table t (x primary key)", NULL, NULL, NULL);
	run(sqlite_writer, NULL, sqlite_writer);
	sqlite3_close(database);
}

// The recipes of a makefile.
static void compile(void)
{
	first_target(25000 * US);
}

static void link_all(void)
{
	second_target(60000 * US);
}

static void print_step(void)
{
	printf("%ld\n", time_step_ps());
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} programs[] = {
		{ "barrier", by_barrier },
		{ "sleep", with_sleeps },
		{ "pool", by_pool },
		{ "queue", by_queue },
		{ "semaphore", by_semaphore },
		{ "mutex", by_mutex },
		{ "counter", by_counter },
		{ "spinning", by_spinning },
		{ "pipe", run_pipe },
		{ "children", run_children },
		{ "event-loop", run_event_loop },
		{ "openmp-static", openmp_static },
		{ "openmp-dynamic", openmp_dynamic },
		{ "futures", run_futures },
		{ "atomic-waits", run_atomic_waits },
		{ "sqlite", in_sqlite },
		{ "compile", compile },
		{ "link", link_all },
		{ "step", print_step },
	};
	for (size_t i = 0; argc == 2 && i < sizeof(programs) / sizeof(*programs); i++) {
		if (strcmp(argv[1], programs[i].name) == 0) {
			programs[i].run();
			return 0;
		}
	}
	fputs("usage: replay_workload NAME\n", stderr);
	return 2;
}
