#include "scenario.h"

#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>

static volatile long handled;
static long burst;

static void record_burst(int number_)
{
	(void)number_;
	LEVER_ZONE("handler");
	for (long i = 0; i < burst; i++) {
		LEVER_ZONE_DYNAMIC("burst");
	}
	handled++;
}

/** Prints how many steps it took while `number` signals came in. */
static void storm(void)
{
	burst = text ? strtol(text, NULL, 10) : 0;
	CHECK(sigaction(SIGALRM, &(struct sigaction){ .sa_handler = record_burst }, NULL) == 0);
	long taken = 0;
	for (long armed = -1; handled < number; taken++) {
		if (armed != handled) {
			armed = handled;
			if (armed < number)
				setitimer(ITIMER_REAL,
					  &(struct itimerval){ .it_value.tv_usec = 50 }, NULL);
		}
		steps(1);
	}
	printf("%ld\n", taken);
}

static void say_signal(int number_)
{
	LEVER_ZONE("handler");
	handled += number_;
}

static void await_signal(void)
{
	sigaction(SIGTERM, &(struct sigaction){ .sa_handler = say_signal }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = say_signal }, NULL);
	announce("ready");
	for (int tries = 0; !handled && tries < 6000; tries++)
		usleep(10000);
	// Time for a second one to come, which must not.
	usleep(200000);
	exit((int)handled);
}

#ifdef __x86_64__
#define TRAP_FLAG 0x100

static volatile long countdown;
static sigjmp_buf out;
static volatile pid_t child = 1;

static void on_step(int number_, siginfo_t *info, void *context)
{
	(void)info;
	if (countdown-- > 0)
		return;
	((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
	record_burst(number_);
	// While it changes buffers, lever has signals blocked; no real one could come in there.
	if (!text || sigismember(&((ucontext_t *)context)->uc_sigmask, SIGALRM))
		return;
	if (strcmp(text, "jump") == 0)
		siglongjmp(out, 1);
	child = fork();
}

__attribute__((noinline)) static void single_step(void)
{
	__asm__ volatile("sub $128, %%rsp; pushf; orl %0, (%%rsp); popf; add $128, %%rsp"
			 :
			 : "i"(TRAP_FLAG)
			 : "memory", "cc");
	steps(1);
	lever_begin("a name that is longer than the room kept for an ordinary event");
	lever_end();
	while (countdown >= 0)
		;
}

/**
 * Interrupt two zones at each of their first 600 instructions in turn, with a handler that records
 * `number` zones and, given a text, jumps out or forks.
 */
static void every_instruction(void)
{
	burst = number;
	sigaction(SIGTRAP, &(struct sigaction){ .sa_sigaction = on_step, .sa_flags = SA_SIGINFO },
		  NULL);
	steps(1);
	for (volatile long instruction = 0; instruction < 600; instruction++) {
		LEVER_ZONE("round");
		countdown = instruction;
		if (!sigsetjmp(out, 1))
			single_step();
		if (child == 0)
			_exit(0);
		int status = 0;
		wait(&status);
		CHECK(status == 0);
	}
}
#endif

const struct scenario signal_scenarios[] = {
	{ "storm", storm },
	{ "await-signal", await_signal },
#ifdef __x86_64__
	{ "every-instruction", every_instruction },
#endif
	{ 0 },
};
