/* A progress bar on stderr, if that is a terminal and the work turns out to be long. */
#ifndef LEVER_CLI_SHARED_METER_H
#define LEVER_CLI_SHARED_METER_H

void meter_start(void);

/** Wipe it. Call this before printing anything; it does no harm if there is none. */
void meter_stop(void);

#endif
