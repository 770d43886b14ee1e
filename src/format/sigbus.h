/*
 * Keeps a process alive when someone empties the trace that it has mapped, which is how people free
 * a full disk. Touching such a mapping raises SIGBUS; our handler then puts plain memory there.
 *
 * It takes SIGBUS only while the program leaves that at its default, and for any fault that is not
 * in a trace it has the default's effect.
 */
#ifndef LEVER_FORMAT_SIGBUS_H
#define LEVER_FORMAT_SIGBUS_H

#include "format/file.h"

void lvr_sigbus_add(struct live_file *file);
void lvr_sigbus_remove(struct live_file *file);

/** Give SIGBUS back, before this code is unloaded. */
void lvr_sigbus_uninstall(void);

/** Put private memory in the place of a mapping. */
bool lvr_sigbus_detach(void *start, size_t size);

#endif
