#include "profile/waits/objects.h"

#include "util/nomalloc/sys.h"

#define HOLDS_MAX 8
#define SWEEP_COUNT_MIN 65536
#define IDLE_NS NS_PER_S
#define KEPT_NS (600 * NS_PER_S)

/**
 * A release that finds threads blocked leaves a wake-up for as many as it wakes, and each takes the
 * earliest one that came while it was blocked. So a thread that is in line for a core is not put
 * down to the releases that follow meanwhile.
 */
struct contention {
	VECTOR(struct wakeups {
		struct release release;
		uint32_t count;
	}) wakeups;
	uint32_t woken; // The sum of their counts.
	// Each is later and shorter than the one before, so the longest since any time is among
	// them.
	struct hold {
		int64_t start, end;
		uint32_t stack;
	} holds[HOLDS_MAX];
	size_t hold_count;
};

static void object_deinit(struct object *object)
{
	if (object->contention)
		free(object->contention->wakeups.items);
	free(object->contention);
}

void objects_deinit(struct objects *objects)
{
	for (uint32_t i = 0; i < objects->all.count; i++)
		object_deinit(&MAP_ROWS(&objects->all, struct object)[i]);
	lvr_map_deinit(&objects->all);
}

struct object *objects_get(struct objects *objects, uint64_t id, int64_t now)
{
	struct object *object = MAP_ADD(&objects->all, struct object, id);
	must(object);
	object->used_at = now;
	return object;
}

void objects_sweep(struct objects *objects, int64_t now)
{
	if (objects->all.count < GREATER(objects->sweep_at, SWEEP_COUNT_MIN))
		return;
	for (uint32_t i = objects->all.count; i-- > 0;) {
		struct object *object = &MAP_ROWS(&objects->all, struct object)[i];
		if (object->blocked ||
		    now - object->used_at < (object->is_kept ? KEPT_NS : IDLE_NS))
			continue;
		object_deinit(object);
		MAP_REMOVE(&objects->all, struct object, object->id);
	}
	objects->sweep_at = objects->all.count + objects->all.count / 2;
}

void object_block(struct object *object)
{
	if (!object->contention)
		object->contention = allocate(1, sizeof(*object->contention));
	object->blocked++;
}

void object_release(struct object *object, struct release release, uint32_t count)
{
	struct contention *contention = object->contention;
	object->last = release;
	count = contention ? LESSER(count, object->blocked - contention->woken) : 0;
	if (count) {
		VECTOR_PUSH(&contention->wakeups, (struct wakeups){ release, count });
		contention->woken += count;
	}
}

void object_unlock(struct object *object, struct release release, uint32_t count, int64_t since)
{
	object_release(object, release, count);
	if (!object->blocked)
		return;
	struct contention *contention = object->contention;
	struct hold *holds = contention->holds;
	size_t at = contention->hold_count;
	while (at && holds[at - 1].end - holds[at - 1].start <= release.time - since)
		at--;
	at = LESSER(at, HOLDS_MAX - 1);
	holds[at] = (struct hold){ since, release.time, release.stack };
	contention->hold_count = at + 1;
}

static struct release take_wakeup(struct contention *contention, size_t at)
{
	struct wakeups *wakeups = &contention->wakeups.items[at];
	struct release release = wakeups->release;
	contention->woken--;
	if (!--wakeups->count)
		memmove(wakeups, wakeups + 1,
			(--contention->wakeups.count - at) * sizeof(*wakeups));
	return release;
}

struct release object_unblock(struct object *object, int64_t since)
{
	struct contention *contention = object->contention;
	object->blocked--;
	for (size_t i = 0; i < contention->wakeups.count; i++) {
		if (contention->wakeups.items[i].release.time >= since)
			return take_wakeup(contention, i);
	}
	if (contention->woken > object->blocked)
		take_wakeup(contention, 0);
	return (struct release){ 0 };
}

uint32_t object_holder(const struct object *object, int64_t since)
{
	uint32_t stack = 0;
	int64_t longest = 0;
	for (size_t i = 0; object->contention && i < object->contention->hold_count; i++) {
		const struct hold *hold = &object->contention->holds[i];
		int64_t ns = hold->end - GREATER(hold->start, since);
		if (ns > longest && hold->stack) {
			longest = ns;
			stack = hold->stack;
		}
	}
	return stack;
}
