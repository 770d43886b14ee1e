/*
 * A thread that moves a runtime's records into the trace several times a second, so that _exit(),
 * Ctrl-C or a crash loses only the latest. The trace then says that the process ended that way.
 */
#ifndef LEVER_GPU_AGENTS_TICKER_H
#define LEVER_GPU_AGENTS_TICKER_H

/** Once for each agent. `warning` is a note with "{}" in it, which stands until ticker_stop(). */
void ticker_start(void (*flush)(void), const char *warning);

/** At exit, before the runtime is torn down. `flush` is not started again. */
void ticker_stop(void);

#endif
