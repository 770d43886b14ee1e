/*
 * A loop that tests until something has come is a wait. Its tests are too many for a zone each, so
 * their time is added to `polled_ns`, which the thread's next zone takes. So is the time between
 * them, unless the thread did real work in it.
 */
#ifndef LEVER_MPI_AGENT_CALLS_POLLS_H
#define LEVER_MPI_AGENT_CALLS_POLLS_H

#include <stdint.h>

/** Before a test. Returns the time for poll_failed(). */
int64_t poll_begin(void);

/** After one that found nothing. */
void poll_failed(int64_t began);

#endif
