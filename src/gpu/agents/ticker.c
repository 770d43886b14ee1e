#include "gpu/agents/ticker.h"
#include "gpu/agents/work.h"

#include <pthread.h>
#include <signal.h>

#define PERIOD_NS (200 * NS_PER_MS)
#define EXIT_PATIENCE_NS (1000 * NS_PER_MS)

enum state { IDLE, FLUSHING, STOPPED };

static void (*flush_records)(void);
static const char *standing_warning;
static int state;

static void *tick(void *unused)
{
	for (;;) {
		lvr_sleep(PERIOD_NS);
		if (!SWAP_IF(&state, IDLE, FLUSHING))
			return unused;
		flush_records();
		SWAP_IF(&state, FLUSHING, IDLE);
	}
}

void ticker_start(void (*flush)(void), const char *warning)
{
	KEEP_ERRNO();
	flush_records = flush;
	standing_warning = warning;
	lever_private_note(warning, 1);

	// The thread inherits this mask, and so never takes one of the program's signals.
	sigset_t all, before;
	pthread_t thread;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	if (pthread_create(&thread, NULL, tick, NULL) == 0) {
		pthread_setname_np(thread, "lever-flush");
		pthread_detach(thread);
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void ticker_stop(void)
{
	// A flush may be waiting for a lock of the thread that called exit().
	for (int64_t waited = 0; waited < EXIT_PATIENCE_NS && !SWAP_IF(&state, IDLE, STOPPED);
	     waited += NS_PER_MS)
		lvr_sleep(NS_PER_MS);
	STORE(&state, STOPPED);
	if (standing_warning)
		lever_private_note(standing_warning, NOTE_WITHDRAWN);
}
