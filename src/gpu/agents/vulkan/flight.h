/*
 * A flight is a run of the program's command buffers between two of ours, from its submission
 * until ours can be used again. All of these need the device's lock.
 */
#ifndef LEVER_GPU_AGENTS_VULKAN_FLIGHT_H
#define LEVER_GPU_AGENTS_VULKAN_FLIGHT_H

#include "gpu/agents/vulkan/commands.h"

struct flight {
	struct flight *next;
	VkCommandBuffer before, after;
	VkFence fence;
	bool fenced; // The fence signals once this flight, and all before it, are over.
	bool collected;
	struct slice queries, results;
	bool has_ticks; // There was room for them in `results`.
	struct dispatch *dispatches;
	size_t count, capacity;
	uint32_t buffers; // How many of the program's.
	uint64_t number; // Among the device's, from 1.
	uint64_t cause;
	int64_t submitted;
	struct anchor anchor; // Zeros if there is none.
};

/** Take back the queue's flights that are over. Only within a submission to that queue. */
void flights_recycle(struct device *device, struct queue *queue);

/**
 * The queue's newest flight, for these command buffers, of which none may occur twice; some may be
 * NULL. Returns NULL if it cannot be made.
 */
struct flight *flight_create(struct device *device, struct queue *queue,
			     struct commands *const *buffers, uint32_t count, uint64_t cause);

/** The submission failed, so `first` and those after it never run. */
void flights_cancel(struct queue *queue, struct flight *first);

/** Record those that have finished. It makes no call to the driver. */
void flights_collect(struct device *device);

/** Count the rest as missed. It does not touch the driver's memory either. */
void flights_abandon(struct device *device);

void flights_destroy(struct device *device, struct queue *queue);

/** Put a finished flight in the trace. */
void flight_record(struct device *device, struct queue *queue, const struct flight *flight);

/** What the device writes to a flight's `results`. Each dispatch's ticks follow. */
struct flight_results {
	uint32_t finished, unused[3];
	uint64_t timestamps[][2]; // The flight's, and then each dispatch's.
};

static inline struct flight_results *flight_results(const struct flight *flight)
{
	return (struct flight_results *)(void *)(flight->results.chunk->data +
						 flight->results.offset);
}

static inline size_t flight_ticks_offset(const struct flight *flight)
{
	return sizeof(struct flight_results) + (flight->count + 1) * 2 * sizeof(uint64_t);
}

#endif
