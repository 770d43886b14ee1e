/* How an agent that profiles, if one is loaded, hears of zones and progress points. */
#ifndef LEVER_RUNTIME_OBSERVER_H
#define LEVER_RUNTIME_OBSERVER_H

#include "runtime/shm/experiment_shm.h"
#include "runtime/shm/hint.h"

/** A program may have linked liblever.a long ago, so this may only grow. */
struct observer {
	uint32_t (*find_point)(bool latency, const char *name, size_t size);
	void (*visit)(uint32_t point, enum visit kind);
	uint32_t (*find_zone)(const char *name, size_t size);
	/** `depth` zones are open outside it. */
	void (*enter_zone)(uint32_t depth, uint32_t zone);
	/** Only `depth` zones are still open. */
	void (*leave_zones)(uint32_t depth);
	bool ignores_zones; // So zones need not take the slow path on its account.
};

static inline uint32_t observer_find_no_zone(const char *name, size_t size)
{
	(void)name, (void)size;
	return 0;
}

static inline void observer_enter_no_zone(uint32_t depth, uint32_t zone)
{
	(void)depth, (void)zone;
}

static inline void observer_leave_no_zones(uint32_t depth)
{
	(void)depth;
}

static inline void point_hint(uint32_t number, enum visit kind)
{
	hint_give(HINT_PROGRESS + kind, number, number * 4ull + kind);
}

/** Set once, before lever_armed. */
extern const struct observer *lvr_observer __attribute__((visibility("hidden")));

/** Look for the agent. Not within a guard, since it takes the loader's lock. */
void lvr_observer_find(void);

/** Note what a new site code stands for. Needs the lock. */
void lvr_observer_define(uint32_t code, const char *name, size_t size);

/** The zone that a site code stands for, or 0. */
uint32_t lvr_observer_zone(uint32_t code);

#endif
