/*
 * A twin finds its dispatch's buffer through one control block. While two queues have it pending,
 * a dispatch may write to the other's buffer, even after that one is over. So the ticks of both are
 * dropped, and such a buffer is "retired": it gets no other use until the work that was then
 * pending is over. All of these need the device's lock.
 */
#ifndef LEVER_GPU_AGENTS_VULKAN_TWINS_H
#define LEVER_GPU_AGENTS_VULKAN_TWINS_H

#include "gpu/agents/vulkan/flight.h"

/** The flight is being submitted to this queue. */
void twins_claim(const struct queue *queue, struct flight *flight);

/** It is over, or will never run. This marks it as collected. */
void twins_release(struct flight *flight);

/** Give back a dispatch's buffer, or retire it. */
void twins_give_ticks(struct device *device, struct dispatch *dispatch);

/** Give back the retired buffers that no flight from number `oldest_pending` on can write to. */
void twins_give_retired(struct device *device, uint64_t oldest_pending);

#endif
