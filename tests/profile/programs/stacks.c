/*
 * stacks SHAPE SIZE MILLISECONDS: spends that much CPU time in leaf(), under caller(), with a stack
 * of some shape between the two.
 */
#include <aio.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifdef WITH_PROGRESS
#include <lever/lever.h>
#else
#define LEVER_PROGRESS(name)
#endif

// gcc would make copies of a function under other names. clang does not, and lacks the attribute.
#ifdef __clang__
#define FUNCTION __attribute__((noinline)) static void
#else
#define FUNCTION __attribute__((noinline, noclone)) static void
#endif
#define NO_TAIL_CALL __asm__ volatile("")

static clock_t until;
// Reading the clock lets the scheduler end a slice between its ticks, which then miss the thread.
static long rounds_per_reading;

FUNCTION leaf(void)
{
	for (long round = 0; round % rounds_per_reading || clock() < until; round++) {
		uint64_t x = 1;
		for (long i = 0; i < 200000; i++) {
			x = x * 6364136223846793005u + 1;
			__asm__ volatile("" : "+r"(x));
		}
		LEVER_PROGRESS("round");
	}
}

FUNCTION direct(long depth)
{
	depth ? direct(depth - 1) : leaf();
	NO_TAIL_CALL;
}

FUNCTION ping(long depth);

FUNCTION pong(long depth)
{
	ping(depth - 1);
	NO_TAIL_CALL;
}

FUNCTION ping(long depth)
{
	depth > 0 ? pong(depth - 1) : leaf();
	NO_TAIL_CALL;
}

FUNCTION wide(long bytes)
{
	volatile char frame[bytes];
	frame[0] = 1;
	leaf();
	frame[0] = frame[0];
}

// clang-format off
#define LINK(name, next) FUNCTION name(void) { next(); NO_TAIL_CALL; }
#define TEN(p, next) LINK(p##0, next) LINK(p##1, p##0) LINK(p##2, p##1) LINK(p##3, p##2) \
	LINK(p##4, p##3) LINK(p##5, p##4) LINK(p##6, p##5) LINK(p##7, p##6) LINK(p##8, p##7) LINK(p##9, p##8)
#define HUNDRED(p, next) TEN(p##0, next) TEN(p##1, p##09) TEN(p##2, p##19) TEN(p##3, p##29) \
	TEN(p##4, p##39) TEN(p##5, p##49) TEN(p##6, p##59) TEN(p##7, p##69) TEN(p##8, p##79) TEN(p##9, p##89)
// 600 different functions, from link599 in to link000.
HUNDRED(link0, leaf) HUNDRED(link1, link099) HUNDRED(link2, link199)
HUNDRED(link3, link299) HUNDRED(link4, link399) HUNDRED(link5, link499)
	// clang-format on

	FUNCTION copy_zeros(void)
{
	static char block[1 << 20];
	int zeros = open("/dev/zero", O_RDONLY);
	while (clock() < until && read(zeros, block, sizeof(block)) > 0)
		NO_TAIL_CALL;
}

/** Two callers take turns, quickly, at one large frame. */
FUNCTION first(long bytes)
{
	wide(bytes);
	NO_TAIL_CALL;
}

FUNCTION second(long bytes)
{
	wide(bytes);
	NO_TAIL_CALL;
}

FUNCTION take_turns(long bytes)
{
	rounds_per_reading = 1;
	for (clock_t end = until, turn = 0; (until = clock() + 200) < end; turn++)
		turn % 2 ? second(bytes) : first(bytes);
	NO_TAIL_CALL;
}

/** glibc starts a thread of its own for these. */
FUNCTION use_aio(const char *call)
{
	static char byte;
	static struct aiocb request = { .aio_buf = &byte, .aio_nbytes = 1 };
	request.aio_fildes = open("/dev/zero", O_RDWR);
	if (strcmp(call, "aio_fsync") == 0)
		aio_fsync(O_SYNC, &request);
	else
		lio_listio(LIO_WAIT, (struct aiocb *[]){ &request }, 1, NULL);
	leaf();
	NO_TAIL_CALL;
}

FUNCTION caller(const char *shape, long size)
{
	if (strcmp(shape, "direct") == 0)
		direct(size);
	else if (strcmp(shape, "mutual") == 0)
		ping(size);
	else if (strcmp(shape, "wide") == 0)
		wide(size);
	else if (strcmp(shape, "turns") == 0)
		take_turns(size);
	else if (strcmp(shape, "distinct") == 0)
		link599();
	else if (strcmp(shape, "kernel") == 0)
		copy_zeros();
	else
		use_aio(shape);
	NO_TAIL_CALL;
}

int main(int count, char **arguments)
{
	if (count != 4)
		return 2;
	rounds_per_reading = 1 + strtol(arguments[3], NULL, 10) / 4;
	until = clock() + strtol(arguments[3], NULL, 10) * (CLOCKS_PER_SEC / 1000);
	caller(arguments[1], strtol(arguments[2], NULL, 10));
	return 0;
}
