/* Puts a kernel's buffer of ticks in the trace, for the host API and for the Vulkan layer. */
#ifndef LEVER_RUNTIME_KERNEL_TICKS_H
#define LEVER_RUNTIME_KERNEL_TICKS_H

#include "format/kernel_ticks.h"

#include <lever/device/host.h>

/** What the host writes at the start of a buffer. */
LEVER_API void lever_private_ticks_header(uint32_t ret[LEVER_HEADER_WORDS], uint32_t home,
					  uint32_t pool);

/**
 * Store `launch->size` bytes of `buffer`, less the places that are empty. `flags` are enum
 * launch_flag. Returns the key, for FIELD_LAUNCH; or 0, after leaving a note that says why not.
 */
LEVER_API uint64_t lever_private_ticks(const struct lever_launch *launch, const void *buffer,
				       uint32_t flags, int64_t elapsed_ns);

#endif
