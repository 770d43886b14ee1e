/* Progress points, from lever.h. */
#include "profile/agent/recorder/calls.h"
#include "runtime/observer.h"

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
