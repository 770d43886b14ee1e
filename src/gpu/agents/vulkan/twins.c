#include "gpu/agents/vulkan/twins.h"

struct retired {
	struct retired *next;
	struct slice ticks;
	uint64_t last_flight; // The newest that may write to it.
};

void twins_claim(const struct queue *queue, struct flight *flight)
{
	for (size_t i = 0; i < flight->count; i++) {
		struct shader *shader = flight->dispatches[i].shader;
		if (!flight->dispatches[i].ticks.chunk)
			continue;
		bool clashes = shader->pending++ && shader->queue != queue;
		flight->dispatches[i].clashes = shader->clashes;
		shader->clashes += clashes;
		shader->queue = clashes ? NULL : queue;
	}
}

void twins_release(struct flight *flight)
{
	for (size_t i = 0; !flight->collected && i < flight->count; i++) {
		if (flight->dispatches[i].ticks.chunk)
			flight->dispatches[i].shader->pending--;
	}
	flight->collected = true;
}

void twins_give_ticks(struct device *device, struct dispatch *dispatch)
{
	const struct shader *shader = dispatch->shader;
	if (!dispatch->ticks.chunk || !shader->pending || shader->queue) {
		heap_give(&dispatch->ticks);
		return;
	}
	// Without memory for this, the buffer is never used again.
	struct retired *retired = malloc(sizeof(*retired));
	if (retired) {
		*retired =
			(struct retired){ device->retired, dispatch->ticks, device->flight_count };
		device->retired = retired;
	}
}

void twins_give_retired(struct device *device, uint64_t oldest_pending)
{
	for (struct retired **link = &device->retired, *retired; (retired = *link);) {
		if (retired->last_flight >= oldest_pending) {
			link = &retired->next;
			continue;
		}
		*link = retired->next;
		heap_give(&retired->ticks);
		free(retired);
	}
}
