/* Made-up programs, one for each way in which threads meet. Times are in milliseconds. */
#include "programs.h"

#include <stdio.h>

#define WORKERS_MAX 8

static struct thing mutex = { .name = "table_lock" }, barrier, filled, emptied;
static long level, next_task, size;
static bool done;

static void run_all(void (*body)(long), int count, void (*meanwhile)(void))
{
	int threads[WORKERS_MAX];
	for (int i = 0; i < count; i++)
		threads[i] = AT(spawn(body, i));
	if (meanwhile)
		meanwhile();
	for (int i = 0; i < count; i++)
		AT(join(threads[i]));
}

/** `parse` spends most of its time in a library, by way of `compare`. */
static void serial(long unused)
{
	(void)unused;
	enter("parse");
	work("tokenize", 100);
	enter("compare");
	work("__memcmp", 500);
	leave();
	leave();
	work("render", 300);
	doze("flush", 100);
}

static void racer(long number)
{
	for (int i = 0; i < 50; i++) {
		work(number ? "rival" : "target", number ? 12 : 20);
		AT(meet(&barrier, 2));
		if (!number)
			progress("round");
	}
}

static void race(long unused)
{
	(void)unused;
	run_all(racer, 2, NULL);
}

static void own_racer(long number)
{
	for (long i = 0; i < 50; i++) {
		work(number ? "rival" : "target", number ? 12 : 20);
		AT(lock(&mutex));
		if (++level % 3 == 0)
			notify_all(&filled);
		while (level < 3 * (i + 1))
			await(&filled, &mutex, 0);
		unlock(&mutex);
	}
}

static void own_barrier(long unused)
{
	(void)unused;
	run_all(own_racer, 3, NULL);
}

/** Several rounds pass between two samples, and half of the longer side is not the target. */
static void fine_racer(long number)
{
	for (int i = 0; i < 3000; i++) {
		work(number ? "rival" : "target", 0.21);
		work("rest", number ? 0.01 : 0.1);
		AT(meet(&barrier, 2));
	}
}

static void fine_race(long unused)
{
	(void)unused;
	run_all(fine_racer, 2, NULL);
}

static double inside_ms; // That a queue's mutex is held for.

static void stay_inside(void)
{
	if (inside_ms)
		work("queue", inside_ms);
}

static void give(long depth)
{
	AT(lock(&mutex));
	while (level == depth)
		await(&emptied, &mutex, 0);
	level++;
	stay_inside();
	unlock(&mutex);
	notify(&filled);
}

/** The task's number, or -1 at the end. */
static long take_task(void)
{
	AT(lock(&mutex));
	while (!level && !done)
		await(&filled, &mutex, 0);
	long task = level ? next_task++ : -1;
	if (level) {
		level--;
		stay_inside();
		notify(&emptied);
	}
	unlock(&mutex);
	return task;
}

static void finish(void)
{
	AT(lock(&mutex));
	done = true;
	notify_all(&filled);
	unlock(&mutex);
}

/** One worker happens to get all the tasks that are `target`. */
static void do_task(long task)
{
	work(task % 2 ? "other" : "target", 20);
}

static void pool_worker(long unused)
{
	(void)unused;
	for (long task; (task = take_task()) >= 0;)
		do_task(task);
}

static void feed_pool(void)
{
	for (int i = 0; i < 100; i++)
		give(4);
	finish();
}

static void pool(long unused)
{
	(void)unused;
	run_all(pool_worker, 2, feed_pool);
}

static void semaphore_worker(long unused)
{
	(void)unused;
	for (; AT(take(&filled)), next_task < 100;)
		do_task(next_task++);
}

static void feed_semaphore(void)
{
	for (int i = 0; i < 102; i++)
		AT(post(&filled));
}

static void semaphore_pool(long unused)
{
	(void)unused;
	run_all(semaphore_worker, 2, feed_semaphore);
}

static void chunk_worker(long unused)
{
	(void)unused;
	while (AT(note(SYNC_CHUNK, &barrier)), next_task < 100)
		do_task(next_task++);
}

static void chunks(long unused)
{
	(void)unused;
	run_all(chunk_worker, 2, NULL);
}

static void jobs(long unused)
{
	(void)unused;
	for (int started = 0, reaped = 0; reaped < 100;) {
		while (started < 100 && started - reaped < 2)
			AT(spawn_process(do_task, started++));
		for (bool waits = true; AT(reap_any(waits)); waits = false) {
			reaped++;
			work("note_exit", 0.001);
		}
	}
}

static void consumer(long unused)
{
	(void)unused;
	for (long task; (task = take_task()) >= 0;)
		work("consume", task % 20 < 10 ? 18 : 2);
}

static void produce(void)
{
	for (int i = 0; i < 100; i++) {
		work("target", 16);
		give(size);
	}
	finish();
}

/** The consumer is slow and fast by turns, so the depth of the queue matters. */
static void queue(long depth)
{
	size = depth;
	run_all(consumer, 1, produce);
}

static void slow_consumer(long unused)
{
	(void)unused;
	for (long task; (task = take_task()) >= 0;)
		work("consume", task % 20 < 10 ? 15 : 1);
}

/** The producer never gets more than one ahead, so nothing shows how deep the queue is. */
static void unknown_queue(long depth)
{
	size = depth;
	run_all(slow_consumer, 1, produce);
}

static struct thing pipes[2] = { { .limit = 300 }, { .limit = 300 } };
static struct thing replies[2] = { { .limit = 300 }, { .limit = 300 } };

static void reader(long unused)
{
	(void)unused;
	for (int i = 0; i < 100; i++) {
		AT(receive_bytes(pipes, 100));
		work("consume", i % 20 < 10 ? 15 : 1);
	}
}

static void pipeline(long unused)
{
	(void)unused;
	AT(spawn_process(reader, 0));
	for (int i = 0; i < 100; i++) {
		work("target", 16);
		AT(send_bytes(pipes, 100));
	}
	AT(reap_any(true));
}

static void locker(long unused)
{
	(void)unused;
	for (int i = 0; i < 40; i++) {
		work("outside", 8);
		AT(lock(&mutex));
		work("target", 12);
		unlock(&mutex);
	}
}

static void locked(long unused)
{
	(void)unused;
	run_all(locker, 2, NULL);
}

static void futex_partner(long unused)
{
	(void)unused;
	for (long i = 0; i < 50; i++) {
		work("rival", 12);
		emptied.value++;
		AT(futex_wake(&emptied));
		AT(futex_wait(&filled, i));
	}
}

/** It never has to wait for its partner, so that meeting leaves no trace. */
static void futex_leader(void)
{
	for (long i = 0; i < 50; i++) {
		work("target", 20);
		AT(futex_wait(&emptied, i));
		filled.value++;
		AT(futex_wake(&filled));
	}
}

static void futexes(long unused)
{
	(void)unused;
	run_all(futex_partner, 1, futex_leader);
}

static void watcher(long polls)
{
	(void)polls;
	while (!done)
		doze("watch", 7);
}

static void timed_watcher(long unused)
{
	(void)unused;
	AT(lock(&mutex));
	while (!done)
		await(&filled, &mutex, 70);
	unlock(&mutex);
}

static void work_and_finish(void)
{
	work("target", 1000);
	finish();
}

/** A thread looks up every so often until it is told to stop, and is joined. */
static void watched(long is_timed)
{
	run_all(is_timed ? timed_watcher : watcher, 1, work_and_finish);
}

static void bystander(long unused)
{
	(void)unused;
	for (;;)
		work("bystander", 10);
}

static void beside_bystander(long unused)
{
	(void)unused;
	AT(spawn(bystander, 0));
	work("target", 1000);
}

static void server(long unused)
{
	(void)unused;
	for (int i = 0; i < 100; i++) {
		AT(receive_from_outside(pipes, i * 10));
		work("target", 6);
	}
}

static void client(long number)
{
	for (int i = 0; i < (number ? 25 : 100); i++) {
		work(number ? "target" : "other", number ? 38 : 3);
		AT(send_bytes(&pipes[number], 1));
		AT(receive_bytes(&replies[number], 1));
	}
}

static void serve_clients(void)
{
	for (int i = 0; i < 125; i++) {
		int ready = AT(poll_pipes(pipes, 2));
		AT(receive_bytes(&pipes[ready], 1));
		work("serve", 1);
		AT(send_bytes(&replies[ready], 1));
	}
}

static void event_loop(long unused)
{
	(void)unused;
	run_all(client, 2, serve_clients);
}

static void spinner(long ms)
{
	work("__cudaDeviceSynchronize", (double)ms);
}

static void spinning(long ms)
{
	int thread = AT(spawn(spinner, ms));
	work("target", 1000);
	AT(join(thread));
}

static void spin_racer(long number)
{
	static struct thing arrivals;
	for (int round = 1; round <= 50; round++) {
		work(number ? "target" : "rival", number ? 20 : 12);
		arrivals.value++;
		spin_until(&arrivals, 2L * round);
	}
}

static void spin_race(long unused)
{
	(void)unused;
	run_all(spin_racer, 2, NULL);
}

static struct thing asked, answered;

static void assistant(long unused)
{
	(void)unused;
	for (long round = 0; round < 50; round++) {
		AT(futex_wait(&asked, round));
		work("rival", round % 5 ? 8 : 12);
		answered.value++;
		AT(futex_wake(&answered));
	}
}

/** It needs each answer some time before it asks again, and seldom has to wait for one. */
static void ask_assistant(void)
{
	for (long round = 0; round < 50; round++) {
		work("other", 10);
		asked.value++;
		AT(futex_wake(&asked));
		work("target", 10);
		AT(futex_wait(&answered, round));
	}
}

static void handover(long unused)
{
	(void)unused;
	run_all(assistant, 1, ask_assistant);
}

static void busy(long unused)
{
	(void)unused;
	work("target", 1000);
}

static void blind(long unused)
{
	(void)unused;
	AT(spawn(busy, 0));
	AT(wait_blindly(WAIT_FUTEX, 1001));
}

static void signal_handler(long unused)
{
	(void)unused;
	AT(wait_blindly(WAIT_OTHER, 1000.1));
}

static void work_alone(void)
{
	work("target", 1000);
}

/** A thread waits for a signal, which comes just as it is joined. */
static void dismissed(long unused)
{
	(void)unused;
	run_all(signal_handler, 1, work_alone);
}

static struct thing other_mutex;

/** The two take their locks in opposite orders, and never happened to do so at once. */
static void inverter(long number)
{
	work(number ? "target" : "other", number ? 1000 : 400);
	AT(lock(number ? &mutex : &other_mutex));
	work("inside", 200);
	AT(lock(number ? &other_mutex : &mutex));
	work("inside", 10);
	unlock(&mutex);
	unlock(&other_mutex);
}

static void inversion(long unused)
{
	(void)unused;
	run_all(inverter, 2, NULL);
}

/** Many functions, none of them small enough to leave out, between `count` calls. */
static void crowd_worker(long unused)
{
	(void)unused;
	for (long task; (task = take_task()) >= 0;) {
		char name[16];
		snprintf(name, sizeof(name), "step_%ld", task / 7 % 100);
		work(name, 0.02 + 0.01 * (double)(task % 5));
	}
}

static void feed_crowd(void)
{
	for (long i = 0; i < size * 3 / 20; i++) {
		work("produce", 0.005);
		give(16);
	}
	finish();
}

static void crowd(long count)
{
	size = count;
	inside_ms = 0.0002;
	run_all(crowd_worker, 4, feed_crowd);
}

const struct program programs[] = {
	{ "serial", serial },
	{ "race", race },
	{ "own-barrier", own_barrier },
	{ "fine-race", fine_race },
	{ "pool", pool },
	{ "semaphore-pool", semaphore_pool },
	{ "chunks", chunks },
	{ "jobs", jobs },
	{ "queue", queue },
	{ "unknown-queue", unknown_queue },
	{ "pipeline", pipeline },
	{ "locked", locked },
	{ "futexes", futexes },
	{ "watched", watched },
	{ "bystander", beside_bystander },
	{ "server", server },
	{ "event-loop", event_loop },
	{ "spinning", spinning },
	{ "spin-race", spin_race },
	{ "handover", handover },
	{ "blind", blind },
	{ "dismissed", dismissed },
	{ "inversion", inversion },
	{ "crowd", crowd },
	{ 0 },
};
