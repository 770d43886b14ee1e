#include "gpu/regions/divergence.h"

#include <math.h>

void divergence_deinit(struct divergence *divergence)
{
	for (size_t i = 0; i < divergence->groups.count; i++)
		histogram_deinit(&divergence->groups.items[i].ticks);
	free(divergence->groups.items);
}

static void add_lanes(struct lane_use *sum, struct lane_use lanes, double weight)
{
	sum->busy += weight * lanes.busy;
	sum->entered += weight * lanes.entered;
	sum->offered += weight * lanes.offered;
}

void divergence_add_steps(struct divergence *divergence, struct lane_use lanes, double steps)
{
	add_lanes(&divergence->stepped, lanes, steps);
}

void divergence_add_pass(struct divergence *divergence, struct lane_use lanes, double weight,
			 int64_t ticks)
{
	size_t entered = (size_t)lanes.entered;
	while (divergence->groups.count <= entered)
		VECTOR_PUSH(&divergence->groups, (struct pass_group){ 0 });
	add_lanes(&divergence->groups.items[entered].lanes, lanes, weight);
	histogram_add(&divergence->groups.items[entered].ticks, ticks);
}

struct lane_use divergence_shares(const struct divergence *divergence)
{
	struct lane_use sum = divergence->stepped;
	// Beside passes of a loop that took steps, those that took none count for nothing.
	for (size_t i = 0; i < divergence->groups.count && divergence->stepped.offered == 0; i++) {
		const struct pass_group *group = &divergence->groups.items[i];
		add_lanes(&sum, group->lanes, (double)histogram_percentile(&group->ticks, 50));
	}
	double offered = sum.offered > 0 ? sum.offered : NAN;
	return (struct lane_use){ sum.busy / offered, sum.entered / offered, 1 };
}
