#include "scenario.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>

static void reap(pid_t child)
{
	int status;
	CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void forks(void)
{
	LEVER_ZONE("before fork");
	steps(10);
	for (long i = 0; i < number; i++) {
		// _Fork() runs no pthread_atfork() handlers.
		pid_t child = text ? _Fork() : fork();
		if (child == 0) {
			steps(100);
			LEVER_BEGIN("child");
			LEVER_END();
			if (i % 2)
				_exit(0);
			return;
		}
		steps(1);
		reap(child);
	}
}

static atomic_bool stop;

static void *define_names(void *unused)
{
	// Each new site takes the runtime's lock.
	for (int i = 0; i < 100000 && !atomic_load(&stop); i++) {
		struct lever_site site = { "busy", __func__, __FILE__, __LINE__, 0 };
		lever_zone_end(lever_zone_begin(&site));
	}
	return unused;
}

static void fork_while_busy(void)
{
	pthread_t thread;
	CHECK(pthread_create(&thread, NULL, define_names, NULL) == 0);
	for (long i = 0; i < number; i++) {
		pid_t child = fork();
		if (child == 0) {
			steps(1);
			_exit(0);
		}
		reap(child);
	}
	atomic_store(&stop, 1);
	pthread_join(thread, NULL);
}

static void exec_self(void)
{
	steps(5);
	LEVER_ZONE("replaced");
	execlp("scenario", "scenario", "steps", "7", NULL);
	CHECK(!"exec");
}

static void daemonize(void)
{
	steps(1);
	if (fork() != 0)
		return;
	await("go");
	steps(number);
	CHECK(lever_session_end() == 0);
	announce("done");
}

static void session_again(void)
{
	CHECK(lever_session_begin("first", text) == 0);
	steps(1);
	pid_t child = fork();
	if (child == 0) {
		await("go");
		_exit(0);
	}
	CHECK(lever_session_end() == 0);
	CHECK(lever_session_begin("second", text) == 0);
	steps(2);
	CHECK(lever_session_end() == 0);
	announce("go");
	reap(child);
}

const struct scenario process_scenarios[] = {
	{ "session-again", session_again },
	{ "forks", forks },
	{ "fork-while-busy", fork_while_busy },
	{ "exec", exec_self },
	{ "daemonize", daemonize },
	{ 0 },
};
