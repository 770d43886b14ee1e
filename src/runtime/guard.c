#include "runtime/guard.h"

#include "runtime/thread.h"
#include "util/nomalloc/out.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

bool lvr_guard_enter(struct guard *guard)
{
	// Blocking a fault would turn it into a kill, past the program's own handler.
	static const int faults[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS };

	if (lvr_self.inside)
		return false;
	guard->saved_errno = errno;
	sigset_t blocked;
	sigfillset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		sigdelset(&blocked, faults[i]);
	pthread_sigmask(SIG_BLOCK, &blocked, &guard->signals);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guard->cancel_state);
	lvr_self.inside = true;
	lvr_self.level++;
	SIGNAL_FENCE();
	return true;
}

void lvr_guard_leave(const struct guard *guard)
{
	SIGNAL_FENCE();
	lvr_self.level--;
	lvr_self.inside = false;
	pthread_setcancelstate(guard->cancel_state, NULL);
	pthread_sigmask(SIG_SETMASK, &guard->signals, NULL);
	errno = guard->saved_errno;
}

void lvr_guard_relax(const struct guard *guard)
{
	sigset_t blocked = guard->signals;
	sigaddset(&blocked, SIGXFSZ);
	sigaddset(&blocked, SIGPIPE);
	lvr_self.inside = false;
	pthread_sigmask(SIG_SETMASK, &blocked, NULL);
}

void lvr_say(const char *format, ...)
{
	char line[1024];
	va_list args;
	va_start(args, format);
	int wanted = vsnprintf(line, sizeof(line), format, args);
	va_end(args);

	size_t size = LESSER((size_t)GREATER(wanted, 0), sizeof(line) - 1);
	for (size_t at = 0, step; at < size; at += step) {
		uint32_t code;
		step = lvr_utf8_decode((struct str){ line + at, size - at }, &code);
		if (!step || is_control(code)) {
			step = GREATER(step, 1);
			memset(line + at, '?', step);
		}
	}
	line[size] = '\n';
	lvr_write(STDERR_FILENO, line, size + 1, -1);
}
