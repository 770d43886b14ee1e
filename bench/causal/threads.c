/* Workloads whose threads meet in memory. */
#include "harness.h"

#include <linux/futex.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_barrier_t barrier;
static long rival_us;

static void rival(void)
{
	for (;;) {
		other(rival_us);
		pthread_barrier_wait(&barrier);
	}
}

static void race(long own_us, void (*against)(void))
{
	pthread_barrier_init(&barrier, NULL, 2);
	start_thread(1, against);
	for (;;) {
		target(own_us);
		pthread_barrier_wait(&barrier);
		round_done();
	}
}

static void barrier_capped(void)
{
	rival_us = 2400;
	race(4000, rival);
}

/** Several rounds pass between two samples. */
static void barrier_fine(void)
{
	rival_us = 120;
	race(200, rival);
}

static void barrier_flat(void)
{
	rival_us = 2000;
	race(1500, rival);
}

static void sleeper(void)
{
	for (;;) {
		usleep(1500);
		pthread_barrier_wait(&barrier);
	}
}

static void sleep_capped(void)
{
	race(3000, sleeper);
}

static void (*give)(int side), (*take)(int side);

static void pong(void)
{
	for (;;) {
		take(1);
		other(400);
		give(0);
	}
}

static void ping(void)
{
	start_thread(1, pong);
	for (;;) {
		target(600);
		give(1);
		take(0);
		round_done();
	}
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static int turn;

static void give_by_condition(int side)
{
	pthread_mutex_lock(&mutex);
	turn = side;
	pthread_cond_signal(&condition);
	pthread_mutex_unlock(&mutex);
}

static void take_by_condition(int side)
{
	pthread_mutex_lock(&mutex);
	while (turn != side)
		pthread_cond_wait(&condition, &mutex);
	pthread_mutex_unlock(&mutex);
}

static void by_condition(void)
{
	give = give_by_condition;
	take = take_by_condition;
	ping();
}

static sem_t semaphores[2];

static void give_by_semaphore(int side)
{
	sem_post(&semaphores[side]);
}

static void take_by_semaphore(int side)
{
	sem_wait(&semaphores[side]);
}

static void by_semaphore(void)
{
	sem_init(&semaphores[0], 0, 0);
	sem_init(&semaphores[1], 0, 0);
	give = give_by_semaphore;
	take = take_by_semaphore;
	ping();
}

static void give_by_futex(int side)
{
	__atomic_store_n(&turn, side, __ATOMIC_SEQ_CST);
	syscall(SYS_futex, &turn, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

static void take_by_futex(int side)
{
	while (__atomic_load_n(&turn, __ATOMIC_SEQ_CST) != side)
		syscall(SYS_futex, &turn, FUTEX_WAIT_PRIVATE, !side, NULL, NULL, 0);
}

static void by_futex(void)
{
	give = give_by_futex;
	take = take_by_futex;
	ping();
}

static void hold_mutex(void)
{
	for (;;) {
		other(400);
		pthread_mutex_lock(&mutex);
		target(800);
		pthread_mutex_unlock(&mutex);
		round_done();
	}
}

static void by_mutex(void)
{
	start_thread(1, hold_mutex);
	hold_mutex();
}

static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;

static void reader(void)
{
	for (;;) {
		pthread_rwlock_rdlock(&rwlock);
		other(500);
		pthread_rwlock_unlock(&rwlock);
		other(300);
		round_done();
	}
}

static void by_rwlock(void)
{
	start_thread(1, reader);
	for (;;) {
		pthread_rwlock_wrlock(&rwlock);
		target(1000);
		pthread_rwlock_unlock(&rwlock);
		other(200);
	}
}

/** The faster it gets back to the lock, the more often it is in the way. */
static void hog(void)
{
	for (unsigned seed = 1;;) {
		seed = seed * 1103515245 + 12345;
		target(600 + (seed >> 16) % 800);
		pthread_mutex_lock(&mutex);
		other(500);
		pthread_mutex_unlock(&mutex);
	}
}

static void contention(void)
{
	start_thread(1, hog);
	for (;;) {
		other(100);
		pthread_mutex_lock(&mutex);
		other(50);
		pthread_mutex_unlock(&mutex);
		round_done();
	}
}

static void take_often(void)
{
	static volatile long uses;
	for (;;) {
		target(10);
		for (int i = 0; i < 30; i++) {
			SPIN(100);
			pthread_mutex_lock(&mutex);
			uses++;
			pthread_mutex_unlock(&mutex);
		}
		round_done();
	}
}

/** The shorter the target, the more often the two threads collide at the mutex. */
static void busy_lock(void)
{
	start_thread(1, take_often);
	take_often();
}

static void short_job(void)
{
	target(2000);
}

static void by_join(void)
{
	for (;;) {
		pthread_t thread = start_thread(1, short_job);
		other(1200);
		pthread_join(thread, NULL);
		round_done();
	}
}

/** Two threads on each core. One core has 3.5 ms of work a round, the other 2. */
static void crowded(void)
{
	rival_us = 1000;
	pthread_barrier_init(&barrier, NULL, 4);
	for (int i = 0; i < 3; i++)
		start_thread(i % 2 ? 0 : 1, rival);
	for (;;) {
		target(2500);
		pthread_barrier_wait(&barrier);
		round_done();
	}
}

static void loner(void)
{
	for (;;) {
		target(300);
		other(200);
		round_done();
	}
}

/** Six threads that never meet, on two cores. */
static void crowded_free(void)
{
	pin(-1);
	for (int i = 0; i < 5; i++)
		start_thread(-1, loner);
	loner();
}

static void bystander(void)
{
	for (;;)
		SPIN(sped_up(1000000)); // target: bystander
}

/** A round is half target. Another thread is at least as busy, but nothing waits for it. */
static void ranking(void)
{
	start_thread(1, bystander);
	for (;;) {
		target(1000);
		other(1000);
		round_done();
	}
}

static void beside_bystander(void)
{
	start_thread(1, bystander);
	for (;;) {
		other(1000);
		round_done();
	}
}

/** The target runs only in the first quarter. */
static void phases(void)
{
	long rounds = (long)(run_seconds() * 250);
	begin_phase(rounds);
	for (long i = 0; i < rounds; i++) {
		target(1000);
		round_done();
	}
	begin_phase(2 * rounds);
	for (long i = 0; i < 2 * rounds; i++) {
		other(1500);
		round_done();
	}
	finish();
}

const struct workload thread_workloads[] = {
	{ "barrier-capped", barrier_capped },
	{ "barrier-fine", barrier_fine },
	{ "barrier-flat", barrier_flat },
	{ "sleep", sleep_capped },
	{ "condition", by_condition },
	{ "semaphore", by_semaphore },
	{ "futex", by_futex },
	{ "mutex", by_mutex },
	{ "rwlock", by_rwlock },
	{ "contention", contention },
	{ "busy-lock", busy_lock },
	{ "join", by_join },
	{ "crowded", crowded },
	{ "crowded-free", crowded_free },
	{ "alone", loner },
	{ "phases", phases },
	{ "ranking", ranking },
	{ "bystander", beside_bystander },
	{ 0 },
};
