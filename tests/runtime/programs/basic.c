#include "scenario.h"

#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>

static void run_steps(void)
{
	steps(number);
}

static void recurse(int depth)
{
	LEVER_FUNCTION();
	if (depth > 1)
		recurse(depth - 1);
}

static void *consume(void *unused)
{
	LEVER_THREAD_NAME("consumer");
	LEVER_ZONE("consume");
	LEVER_FLOW_END(7);
	return unused;
}

static void everything(void)
{
	LEVER_ZONE("outer");
	LEVER_ZONE("same scope");
	recurse(3);
	for (int i = 0; i < 4; i++) {
		char name[16];
		snprintf(name, sizeof(name), "item %d", i % 2);
		LEVER_ZONE_DYNAMIC(name);
		LEVER_COUNTER("queue", i * 1.5);
	}
	LEVER_BEGIN("produce");
	LEVER_FLOW_BEGIN(7);
	LEVER_MARK("sent");
	LEVER_END();
	run_threads(2, consume);
	lever_begin("by call");
	lever_mark("by call");
	lever_counter("by call", -2);
	lever_end();
}

static void hostile_names(void)
{
	static const char *const names[] = { "say \"hi\", \\ok", "two\nlines", "bad \xff\xc3 bytes",
					     "\033[31mred",	 "=1+1",       "café 日本",
					     "<b>|*x*",		 "a\xc2\x9b" };
	LEVER_THREAD_NAME("\033]0;\"thread\"\a");
	for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++) {
		LEVER_ZONE_DYNAMIC(names[i]);
	}
	lever_zone_end(lever_zone_begin_named(NULL, "nul\0byte", 8));
}

static void long_name(void)
{
	static char name[LEVER_NAME_MAX + 100];
	memset(name, 'x', sizeof(name) - 1);
	for (int i = 0; i < 100; i++) {
		LEVER_ZONE_DYNAMIC(name);
	}
}

static void odd_counters(void)
{
	setlocale(LC_ALL, "");
	LEVER_ZONE("zone");
	LEVER_COUNTER("odd", NAN);
	LEVER_COUNTER("odd", 0.1);
	LEVER_COUNTER("odd", -1e300);
}

static void *end_elsewhere(void *token)
{
	LEVER_ZONE("bystander");
	lever_zone_end(*(uint64_t *)token);
	return NULL;
}

static void *leave_open(void *unused)
{
	LEVER_BEGIN("left open");
	return unused;
}

static void misuse(void)
{
	static jmp_buf back;
	{
		LEVER_ZONE("catcher");
		if (!setjmp(back)) {
			LEVER_ZONE("jumped over");
			longjmp(back, 1);
		}
	}
	LEVER_END();

	static struct lever_site site = { "migrant", __func__, __FILE__, __LINE__, 0 };
	uint64_t token = lever_zone_begin(&site);
	pthread_t thread;
	CHECK(pthread_create(&thread, NULL, end_elsewhere, &token) == 0);
	pthread_join(thread, NULL);
	lever_zone_end(token);
	{
		// Neither late end may close the zone that is now at its depth.
		LEVER_ZONE("intact");
		lever_zone_end(token);
		{
			LEVER_ZONE("inner");
			LEVER_BEGIN("crossing");
		}
		LEVER_END();
		steps(1);
	}
	run_threads(1, leave_open);
	steps(1);
}

/** The same mistakes, under `number` other zones. */
static void deep_misuse(void)
{
	static struct lever_site site = { .name = "early" };
	for (long i = 0; i < number; i++)
		LEVER_BEGIN("level");
	uint64_t token = lever_zone_begin(&site);
	lever_zone_end(token);
	{
		LEVER_ZONE("intact");
		lever_zone_end(token);
		LEVER_END();
		steps(1);
	}
	for (long i = 0; i < number; i++)
		LEVER_END();
}

static void timers(void)
{
	LEVER_TIMER("whole");
	LEVER_TIMER_AS(early, "early\033");
	usleep(2000);
	CHECK(LEVER_TIMER_STOP(early) >= 2000000);
	CHECK(LEVER_TIMER_STOP(early) == 0);
}

static long long now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/** Prints the least and the most that the zone can have lasted, then dies without tidying up. */
static void bracketed(void)
{
	steps(1);
	long long before = now_ns(), begun, ending;
	{
		LEVER_ZONE("sleep");
		begun = now_ns();
		usleep((useconds_t)number * 1000);
		ending = now_ns();
	}
	printf("%lld %lld\n", ending - begun, now_ns() - before);
	fflush(stdout);
	_exit(0);
}

static void keeps_errno(void)
{
	for (long i = 0; i < number; i++) {
		errno = EDOM;
		{
			LEVER_ZONE("step");
			CHECK(errno == EDOM);
			LEVER_COUNTER("count", i);
		}
		CHECK(errno == EDOM);
	}
}

static void sessions(void)
{
	steps(100);
	CHECK(lever_session_begin("first", "first.lever") == 0);
	CHECK(lever_is_recording());
	steps(1);
	{
		LEVER_ZONE("straddler");
		CHECK(lever_session_begin("second", "second.json") == 0);
		steps(2);
	}
	CHECK(lever_session_end() == 0);
	CHECK(access("second.json", F_OK) == 0);
	CHECK(lever_session_end() == 0);
	steps(100);
	CHECK(lever_session_begin("bad", "no/such/folder.json") == ENOENT);
	CHECK(lever_session_begin("ended by exit", NULL) == 0);
	steps(3);
}

static atomic_bool stop;

static void *spin(void *unused)
{
	while (!atomic_load(&stop)) {
		LEVER_ZONE("spin");
		steps(3);
	}
	return unused;
}

static int mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	int count = 0;
	CHECK(maps);
	for (char line[4096]; fgets(line, sizeof(line), maps);)
		count += strstr(line, "lever") && strstr(line, "rw-s");
	fclose(maps);
	return count;
}

static void racing_sessions(void)
{
	pthread_t threads[2];
	for (int i = 0; i < 2; i++)
		CHECK(pthread_create(&threads[i], NULL, spin, NULL) == 0);
	for (long i = 0; i < number; i++) {
		char path[48];
		snprintf(path, sizeof(path), "race-%ld.lever", i);
		CHECK(lever_session_begin("race", path) == 0);
		LEVER_BEGIN("session");
		usleep(500);
		LEVER_END();
		CHECK(lever_session_end() == 0);
	}
	atomic_store(&stop, 1);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	CHECK(mappings() == 0);
}

static void *take_steps(void *unused)
{
	steps(number);
	return unused;
}

static void four_threads(void)
{
	run_threads(4, take_steps);
}

static pthread_key_t key;

static void in_destructor(void *unused)
{
	LEVER_ZONE("destructor");
	(void)unused;
}

static void *live_briefly(void *unused)
{
	LEVER_ZONE("brief");
	pthread_setspecific(key, &key);
	return unused;
}

static long mapped_pages(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	unsigned long bytes = 0;
	CHECK(maps);
	for (char line[4096], *rest; fgets(line, sizeof(line), maps);) {
		unsigned long start = strtoul(line, &rest, 16);
		// The trace's own buffers are bounded, but are added as they are needed.
		bytes += strstr(line, "rw-s") ? 0 : strtoul(rest + 1, NULL, 16) - start;
	}
	fclose(maps);
	return (long)(bytes / 4096);
}

/** Prints by how many pages the address space grew, for each hundred threads. */
static void brief_threads(void)
{
	CHECK(pthread_key_create(&key, in_destructor) == 0);
	long before = 0;
	for (long i = 0; i < number; i += 4) {
		run_threads(4, live_briefly);
		before = i == 200 ? mapped_pages() : before;
	}
	printf("%ld\n", (mapped_pages() - before) * 100 / number);
}

static pthread_barrier_t all_here;

static void *meet(void *unused)
{
	LEVER_ZONE("meet");
	pthread_barrier_wait(&all_here);
	steps(5000);
	return unused;
}

static void crowd(void)
{
	pthread_barrier_init(&all_here, NULL, (unsigned)number);
	run_threads((int)number, meet);
}

static void *idle(void *unused)
{
	steps(1);
	pthread_barrier_wait(&all_here);
	pause();
	return unused;
}

static void among_idlers(void)
{
	pthread_t thread;
	pthread_barrier_init(&all_here, NULL, 201);
	for (int i = 0; i < 200; i++)
		CHECK(pthread_create(&thread, NULL, idle, NULL) == 0);
	pthread_barrier_wait(&all_here);
	steps(number);
	_exit(0);
}

static void *whole_session(void *unused)
{
	CHECK(lever_session_begin("small", text) == 0);
	everything();
	CHECK(lever_session_end() == 0);
	return unused;
}

static void small_stack(void)
{
	pthread_t thread;
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	CHECK(pthread_attr_setstacksize(&attributes, (size_t)PTHREAD_STACK_MIN) == 0);
	CHECK(pthread_create(&thread, &attributes, whole_session, NULL) == 0);
	pthread_join(thread, NULL);
}

static void numbered(void)
{
	LEVER_THREAD_NAME("named long ago");
	LEVER_ZONE("whole run");
	LEVER_MARK("oldest");
	steps(number);
	LEVER_MARK("newest");
	if (text)
		_exit(0);
}

// Before the runtime's own constructor, where that is linked statically.
__attribute__((constructor(101))) static void construct(void)
{
	if (getenv("STATIC_ZONES")) {
		LEVER_ZONE("constructor");
	}
}

__attribute__((destructor)) static void destruct(void)
{
	if (getenv("STATIC_ZONES")) {
		LEVER_ZONE("destructor");
	}
}

const struct scenario basic_scenarios[] = {
	{ "steps", run_steps },
	{ "everything", everything },
	{ "hostile-names", hostile_names },
	{ "long-name", long_name },
	{ "odd-counters", odd_counters },
	{ "misuse", misuse },
	{ "deep-misuse", deep_misuse },
	{ "timers", timers },
	{ "bracketed", bracketed },
	{ "keeps-errno", keeps_errno },
	{ "sessions", sessions },
	{ "racing-sessions", racing_sessions },
	{ "four-threads", four_threads },
	{ "brief-threads", brief_threads },
	{ "crowd", crowd },
	{ "numbered", numbered },
	{ "among-idlers", among_idlers },
	{ "small-stack", small_stack },
	{ 0 },
};
