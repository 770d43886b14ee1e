/* Progress points, from lever.h and from coz.h. */
#include "profile/agent/recorder/calls.h"
#include "runtime/observer.h"

#include <string.h>

#define COZ_THROUGHPUT 1

static uint32_t find_point(bool latency, const char *name, size_t size)
{
	return lvr_experiments_point(&lvr_shm->experiments,
				     latency ? POINT_LATENCY : POINT_THROUGHPUT, name, size);
}

static void visit(uint32_t number, enum visit kind)
{
	struct open_call call = CALL_OF(CALL_PROGRESS, .object = number + 1,
					.amount = kind != VISIT_BEGIN, .limit = kind);
	if (number < POINTS_MAX)
		lvr_call_mark(&call);
}

WRAPPER const struct observer *lever_private_observer(void);

const struct observer *lever_private_observer(void)
{
	static const struct observer observer = { find_point,
						  visit,
						  observer_find_no_zone,
						  observer_enter_no_zone,
						  observer_leave_no_zones,
						  .ignores_zones = true };
	lvr_agent_start();
	return lvr_log && lvr_log->records_calls ? &observer : NULL;
}

// NOLINTBEGIN(bugprone-reserved-identifier): coz.h looks this up.

WRAPPER void *_coz_get_counter(int type, const char *name);

/** A counter says nothing of when each request began or ended, so latency points are left out. */
void *_coz_get_counter(int type, const char *name)
{
	static uint64_t ignored[2];
	lvr_agent_start();
	struct recorder *self = lvr_call_recorder;
	if (type != COZ_THROUGHPUT || !name || !recorder_enter(self))
		return ignored;
	struct log_number news = { { .type = LOG_COUNTER, .time = recorder_now(self) },
				   find_point(false, name, strlen(name)) };
	bool is_logged = news.value < POINTS_MAX && STREAM_ADD(self, &news);
	recorder_leave(self);
	return is_logged ? &lvr_shm->experiments.points[news.value].departures : ignored;
}

// NOLINTEND(bugprone-reserved-identifier)
