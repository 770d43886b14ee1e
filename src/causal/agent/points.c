/* Progress points and zones, from lever.h and from coz.h. */
#include "causal/agent/self.h"
#include "runtime/observer.h"

#include <string.h>

enum { COZ_THROUGHPUT = 1, COZ_BEGIN, COZ_END };

static uint32_t find_point(bool latency, const char *name, size_t size)
{
	return lvr_experiments_point(&lvr_shm->experiments,
				     latency ? POINT_LATENCY : POINT_THROUGHPUT, name, size);
}

static void count(uint32_t number, enum visit kind)
{
	if (number < POINTS_MAX)
		point_visit(&lvr_shm->experiments.points[number], kind,
			    kind == VISIT_PROGRESS ? 0 : lvr_virtual_now());
}

static void visit_from(struct frame caller, uint32_t number, enum visit kind)
{
	if (shm_is_closed(lvr_shm))
		return;
	bool accounted = lvr_me.on && !is_high_rate(caller.pc + number);
	// Only the kernel engine knows a thread's virtual time.
	if (lvr_shm->experiments.in_kernel && number < POINTS_MAX && !LOAD(&lvr_halted) &&
	    (accounted || kind != VISIT_PROGRESS) && !(lvr_me.waiting & WAIT_SPINS)) {
		point_hint(number, kind);
		return;
	}
	if (accounted && !lvr_me.hints)
		lvr_act_as(caller, NULL, number * 4ull + kind);
	count(number, kind);
	if (accounted)
		lvr_visited();
}

static void visit(uint32_t number, enum visit kind)
{
	visit_from(CALLER, number, kind);
}

/** For each zone that --progress-zone names, its two points' numbers plus 1. */
static uint8_t zone_points[ZONES_MAX][2];

static uint32_t find_zone(const char *name, size_t size)
{
	uint32_t zone = lvr_experiments_zone(&lvr_shm->experiments, name, size);
	if (zone == SLOT_NONE)
		return 0;
	for (int latency = 0; lvr_shm->experiments.zone_is_progress[zone] && latency < 2;
	     latency++) {
		if (!zone_points[zone][latency])
			zone_points[zone][latency] = (uint8_t)(find_point(latency, name, size) + 1);
	}
	return zone | TARGET_ZONE_BIT;
}

static const uint8_t *points_of(uint32_t target)
{
	return target && zone_points[target % ZONES_MAX][1] ? zone_points[target % ZONES_MAX] :
							      NULL;
}

static void leave_zones(uint32_t depth)
{
	for (lvr_me.zone_depth = LESSER(lvr_me.zone_depth, ZONE_DEPTH_MAX);
	     lvr_me.zone_depth > depth;) {
		const uint8_t *points = points_of(lvr_me.zones[--lvr_me.zone_depth]);
		if (points) {
			count(points[0] - 1u, VISIT_PROGRESS);
			visit_from(CALLER, points[1] - 1u, VISIT_END);
		}
	}
}

static void enter_zone(uint32_t depth, uint32_t target)
{
	leave_zones(depth);
	if (depth >= ZONE_DEPTH_MAX)
		return;
	while (lvr_me.zone_depth < depth)
		lvr_me.zones[lvr_me.zone_depth++] = 0;
	if (points_of(target))
		visit_from(CALLER, points_of(target)[1] - 1u, VISIT_BEGIN);
	lvr_me.zones[depth] = target;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	lvr_me.zone_depth = depth + 1;
}

WRAPPER const struct observer *lever_private_observer(void);

const struct observer *lever_private_observer(void)
{
	static const struct observer observer = { find_point, visit,	   find_zone,
						  enter_zone, leave_zones, false };
	lvr_agent_start();
	return lvr_shm ? &observer : NULL;
}

// NOLINTBEGIN(bugprone-reserved-identifier): coz.h looks these up.

WRAPPER void *_coz_get_counter(int type, const char *name);
WRAPPER void _coz_add_delays(void);
WRAPPER void _coz_pre_block(void);
WRAPPER void _coz_post_block(int woken_by_thread);

void *_coz_get_counter(int type, const char *name)
{
	static uint64_t ignored[2];
	lvr_agent_start();
	name = name ? name : "";
	uint32_t number = lvr_shm && type >= COZ_THROUGHPUT && type <= COZ_END ?
				  find_point(type != COZ_THROUGHPUT, name, strlen(name)) :
				  SLOT_NONE;
	if (number == SLOT_NONE)
		return ignored;
	struct point *point = &lvr_shm->experiments.points[number];
	if (type != COZ_THROUGHPUT) {
		STORE(&point->polled, 1);
		STORE(&lvr_shm->experiments.any_polled, 1);
	}
	return type == COZ_BEGIN ? &point->arrivals : &point->departures;
}

void _coz_add_delays(void)
{
	if (lvr_me.on && !is_high_rate((uintptr_t)__builtin_return_address(0)))
		lvr_act(CALLER, NULL);
}

void _coz_pre_block(void)
{
	lvr_act(CALLER, NULL);
	lvr_wait(WAIT_SPINS, NULL, NULL);
}

void _coz_post_block(int woken_by_thread)
{
	// Coz takes a C bool, and only the low byte of that is defined.
	lvr_woke(woken_by_thread & 0xff ? BY(PEER) : BY(OUTSIDE));
}

// NOLINTEND(bugprone-reserved-identifier)
