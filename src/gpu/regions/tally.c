#include "gpu/regions/tally.h"
#include "util/number.h"

#include <math.h>

/** One launch, while it is added. The arrays go by a record's number for its region. */
struct adding {
	struct kernels *all;
	const struct launch *launch;
	uint32_t kernel;
	bool whole; // No record is missing, so workgroups and invocations can be compared.
	uint32_t regions[LEVER_REGIONS_MAX + 1]; // Plus 1; 0 until it is met.
	struct spread *spreads[LEVER_REGIONS_MAX + 1]; // The first is for the whole kernel.
	uint32_t points[LEVER_REGIONS_MAX + 1]; // Plus 1.
	double ticks;
};

static uint32_t find_region(struct kernels *all, uint32_t kernel, uint32_t name)
{
	uint32_t key[] = { kernel, name }, id = intern_number(&all->region_ids, STR_OF(key));
	if (id == all->regions.count)
		VECTOR_PUSH(&all->regions, (struct region){ .kernel = kernel,
							    .name = name,
							    .outer = NO_REGION,
							    .by_lane = true,
							    .min = INT64_MAX });
	return id;
}

/** Ticks of two counters are never added up, so each counter makes a kernel of its own. */
static uint32_t find_kernel(struct kernels *all, const struct launch *launch)
{
	const uint32_t *header = launch->head.header;
	struct kernel kernel = {
		.name = intern_number(&all->names,
				      launch->kernel.size ? launch->kernel : STR("(unnamed)")),
		.back_end = header[LEVER_AT_BACK_END],
		.options = header[LEVER_AT_OPTIONS],
		.flags = launch->head.flags,
		.subgroup_size = launch->subgroup_size,
		.clock_bits = LESSER(header[LEVER_AT_CLOCK_BITS], 64),
		.lanes = launch->subgroup_size > 1 ? launch->subgroup_size : PROJECTED_LANES,
	};
	uint32_t key[] = { kernel.name,	 kernel.back_end,      kernel.options,
			   kernel.flags, kernel.subgroup_size, kernel.clock_bits };
	uint32_t id = intern_number(&all->kernel_ids, STR_OF(key));
	if (id == all->kernels.count) {
		// No region of the user's can have a comma in its name.
		kernel.whole =
			find_region(all, id, intern_number(&all->names, STR("(all, together)")));
		VECTOR_PUSH(&all->kernels, kernel);
	}
	return id;
}

static uint32_t region_numbered(struct adding *adding, uint8_t stored)
{
	if (!adding->regions[stored]) {
		struct kernels *all = adding->all;
		struct str name = adding->launch->regions[stored - 1];
		AUTO_FREE char *made = format("region %d", stored - 1);
		uint32_t id =
			find_region(all, adding->kernel,
				    intern_number(&all->names, name.size ? name : str_from(made)));
		all->regions.items[id].unnamed |= !name.size;
		adding->regions[stored] = id + 1;
	}
	return adding->regions[stored] - 1;
}

static struct spread *find_spread(struct adding *adding, uint32_t region)
{
	const struct launch *launch = adding->launch;
	struct kernels *all = adding->all;
	uint32_t lanes = all->kernels.items[adding->kernel].lanes;
	uint32_t key[] = { region, launch->grid[0], launch->grid[1], launch->grid[2],
			   launch->workgroup_size };
	uint32_t id = intern_number(&all->spread_ids, STR_OF(key));
	if (id == all->spreads.count)
		VECTOR_PUSH(&all->spreads,
			    spread_create(region, launch->grid, launch->workgroups,
					  launch->subgroup_size > 1 ?
						  lanes :
						  LESSER(lanes, launch->workgroup_size)));
	return all->spreads.items[id];
}

static struct spread *spread_numbered(struct adding *adding, uint8_t stored)
{
	if (!adding->spreads[stored])
		adding->spreads[stored] = find_spread(
			adding, stored ? region_numbered(adding, stored) :
					 adding->all->kernels.items[adding->kernel].whole);
	return adding->spreads[stored];
}

static struct point *point_numbered(struct adding *adding, uint8_t stored)
{
	struct kernels *all = adding->all;
	if (!adding->points[stored]) {
		struct point point = { .region = region_numbered(adding, stored),
				       .parameter = intern_number(&all->names,
								  adding->launch->parameter),
				       .value = adding->launch->head.value + 0.0 };
		uint32_t id = intern_number(
			&all->point_ids,
			(struct str){ (const char *)&point, offsetof(struct point, count) });
		if (id == all->points.count)
			VECTOR_PUSH(&all->points, point);
		adding->points[stored] = id + 1;
	}
	return &all->points.items[adding->points[stored] - 1];
}

/** A record in terms that do not depend on how it was made. */
struct reading {
	uint64_t passes, mask; // The second has the lanes that shared the work.
	int64_t least, mean, most;
	double weight; // The part of its subgroup that the record stands for.
	double steps; // The subgroup's.
	double entered, busy; // Lanes.
	bool by_lane;
};

static struct reading interpret(const struct launch *launch, const struct pass *pass)
{
	int64_t ticks = pass_ticks(pass);
	double lanes = (double)pass->lanes / LEVER_LANE_UNIT;
	bool is_sum = pass->flags & LEVER_RECORD_SUM;
	bool is_loop = !is_sum && pass->flags & LEVER_RECORD_LOOP;
	struct reading reading = { .passes = 1, .weight = 1, .entered = lanes, .busy = lanes };
	reading.least = reading.mean = reading.most = ticks;
	if (is_sum) {
		reading.passes = pass->sum.passes;
		reading.mean = ticks / pass->sum.passes;
		reading.least = pass->sum.least == UINT32_MAX ?
					reading.mean :
					LESSER(pass->sum.least, reading.mean);
		reading.most = GREATER(pass->sum.most, reading.mean);
	}

	if (launch->head.header[LEVER_AT_OPTIONS] & LEVER_OPTION_PER_INVOCATION) {
		uint32_t size = launch->subgroup_size > 1 ? launch->subgroup_size : PROJECTED_LANES;
		reading.mask = 1ull << pass->invocation % size % 64;
		reading.weight = 1 / fmax(lanes, 1);
		reading.by_lane = size <= 64;
		reading.steps = is_loop ? GREATER(pass->lane.most_steps, pass->lane.steps) : 0;
		reading.busy *= reading.steps ? pass->lane.steps / reading.steps : 1;
	} else if (is_sum) {
		reading.mask = ~0ull >> (64 - LESSER(pass->started, 64));
	} else {
		reading.mask = (uint64_t)pass->subgroup.mask[1] << 32 | pass->subgroup.mask[0];
		reading.steps = is_loop ? pass->subgroup.steps : 0;
		if (reading.steps && launch->subgroup_size <= 64)
			reading.entered = fmax(__builtin_popcountll(reading.mask), lanes);
		reading.by_lane = launch->subgroup_size <= 64 && reading.entered == lanes;
	}
	return reading;
}

static void add_steps(struct histogram *per_step, const struct reading *reading)
{
	if (reading->steps)
		histogram_add(per_step,
			      llround((double)reading->mean * STEP_UNIT / reading->steps));
}

static void add_to_point(struct point *point, const struct reading *reading)
{
	point->count += reading->passes;
	histogram_add(&point->ticks, reading->mean);
	add_steps(&point->per_step, reading);
}

static void add_to_unit(struct adding *adding, const struct pass *pass, double ticks, bool first)
{
	struct kernels *all = adding->all;
	uint32_t key[] = { adding->kernel, pass->unit - 1u };
	struct unit_load *load = KEYED(&all->units, &all->unit_ids, key);
	*load = (struct unit_load){ key[0], key[1], load->workgroups + first, load->ticks + ticks };
}

static void add_to_spread(struct spread *spread, const struct pass *pass,
			  const struct reading *reading, double ticks)
{
	spread_add(spread, pass->workgroup, pass->unit, ticks);
	double *row = spread_heat_row(spread, pass->workgroup);
	for (uint64_t left = reading->mask; left; left &= left - 1)
		row[(uint32_t)__builtin_ctzll(left) % spread->lanes] +=
			ticks * reading->busy / __builtin_popcountll(reading->mask);
}

static void add_lanes(struct divergence *divergence, const struct pass *pass,
		      const struct reading *reading)
{
	struct lane_use lanes = { fmin(reading->busy, pass->started),
				  fmin(reading->entered, pass->started), pass->started };
	double steps = pass->flags & LEVER_RECORD_SUM ? (double)reading->passes : reading->steps;
	if (steps > 0)
		divergence_add_steps(divergence, lanes, steps * reading->weight);
	else
		divergence_add_pass(divergence, lanes, reading->weight, reading->mean);
}

static void add_pass(struct adding *adding, const struct pass *pass, bool starts_workgroup)
{
	const struct launch *launch = adding->launch;
	uint32_t id = region_numbered(adding, pass->region);
	uint32_t outer = pass->outer ? region_numbered(adding, pass->outer) : NO_REGION;
	struct region *regions = adding->all->regions.items, *region = &regions[id];
	struct reading reading = interpret(launch, pass);
	double ticks = (double)pass_ticks(pass) * reading.weight;

	// A region that is within itself was begun again after a jump past its end.
	if (outer == id) {
		region->left_open = true;
		outer = region->outer;
	}
	if (!region->count && !region->too_long)
		region->outer = outer;
	if (pass->flags & LEVER_RECORD_TOO_LONG) {
		region->too_long += reading.passes;
		return;
	}

	region->count += reading.passes;
	region->min = LESSER(region->min, reading.least);
	region->max = GREATER(region->max, reading.most);
	histogram_add(&region->histogram, reading.mean);
	region->summed |= pass->flags & LEVER_RECORD_SUM;
	region->looped |= (pass->flags & LEVER_RECORD_LOOP) != 0;
	region->by_lane &= reading.by_lane;
	region->ticks += ticks;
	add_steps(&region->per_step, &reading);
	if (launch->subgroup_size > 1)
		add_lanes(&region->divergence, pass, &reading);
	if (outer == NO_REGION) {
		region->outermost_ticks += ticks;
		adding->ticks += ticks;
	} else {
		regions[outer].inner_ticks += ticks;
	}

	if (launch->parameter.size && isfinite(launch->head.value))
		add_to_point(point_numbered(adding, pass->region), &reading);
	if (!adding->whole)
		return;
	add_to_spread(spread_numbered(adding, pass->region), pass, &reading, ticks);
	if (outer == NO_REGION)
		add_to_spread(spread_numbered(adding, 0), pass, &reading, ticks);
	if (pass->unit)
		add_to_unit(adding, pass, outer == NO_REGION ? ticks : 0, starts_workgroup);
}

/**
 * What lock-step would make of invocations that ran one by one. It counts steps and passes, not
 * ticks, in which one interrupt would look like divergence. Returns the end of the subgroup.
 */
static const struct pass *project(struct adding *adding, const struct pass *first,
				  const struct pass *end)
{
	uint32_t start = first->invocation / PROJECTED_LANES * PROJECTED_LANES;
	double passes[PROJECTED_LANES] = { 0 }, steps[PROJECTED_LANES] = { 0 };
	const struct pass *pass = first;
	for (; pass < end && pass->workgroup == first->workgroup && pass->region == first->region &&
	       pass->invocation < start + PROJECTED_LANES;
	     pass++) {
		double count = pass->flags & LEVER_RECORD_SUM ? pass->sum.passes : 1;
		passes[pass->invocation - start] += count;
		steps[pass->invocation - start] +=
			pass->flags & LEVER_RECORD_LOOP ? pass->lane.steps : count;
	}

	uint32_t id = region_numbered(adding, first->region);
	struct region *region = &adding->all->regions.items[id];
	uint32_t lanes = LESSER(adding->launch->workgroup_size - start, PROJECTED_LANES);
	double most_passes = 0, most_steps = 0, all_passes = 0, all_steps = 0;
	for (size_t lane = 0; lane < lanes; lane++) {
		most_passes = fmax(most_passes, passes[lane]);
		most_steps = fmax(most_steps, steps[lane]);
		all_passes += passes[lane];
		all_steps += steps[lane];
	}
	struct lane_use totals = { all_steps, most_steps * all_passes / most_passes,
				   most_steps * lanes };
	divergence_add_steps(&region->divergence, totals, 1);
	return pass;
}

static bool has_too_long(const struct launch *launch)
{
	for (size_t i = 0; i < launch->passes.count; i++) {
		if (launch->passes.items[i].flags & LEVER_RECORD_TOO_LONG)
			return true;
	}
	return false;
}

static void add_passes(struct adding *adding)
{
	const struct launch *launch = adding->launch;
	const struct pass *first = launch->passes.items, *end = first + launch->passes.count;
	for (const struct pass *pass = first; pass < end; pass++)
		add_pass(adding, pass, pass == first || pass[-1].workgroup != pass->workgroup);
	if (adding->whole && launch->subgroup_size == 1 && launch->workgroup_size > 1) {
		for (const struct pass *pass = first; pass < end;)
			pass = project(adding, pass, end);
	}
	// Two numbers with one name share a spread, which is empty once it has been ended.
	for (size_t i = 0; i < ARRAY_SIZE(adding->spreads); i++) {
		if (adding->spreads[i] && adding->spreads[i]->current.count)
			spread_end_launch(adding->spreads[i]);
	}
}

static void take(struct launch_sink *sink, const struct launch *launch)
{
	struct kernels *all = CONTAINER_OF(sink, struct kernels, sink);
	if (all->filter &&
	    !name_filter_keeps(all->filter, launch->kernel.data, launch->kernel.size))
		return;
	const uint32_t *header = launch->head.header;
	struct adding adding = { .all = all, .launch = launch, .kernel = find_kernel(all, launch) };
	struct kernel *kernel = &all->kernels.items[adding.kernel];
	adding.whole = !launch->lost && !launch->damaged && header[LEVER_AT_LAUNCHES] == 1 &&
		       !has_too_long(launch);

	kernel->launches++;
	kernel->records += launch->passes.count;
	kernel->lost += launch->lost;
	kernel->damaged += launch->damaged;
	kernel->silent += !header[LEVER_AT_LAUNCHES];
	kernel->reused += header[LEVER_AT_LAUNCHES] > 1;
	kernel->partial += !adding.whole && header[LEVER_AT_LAUNCHES];
	kernel->readings |= (uint64_t)header[LEVER_AT_READING + 1] << 32 | header[LEVER_AT_READING];
	kernel->longest_ns = GREATER(kernel->longest_ns, launch->head.elapsed_ns);
	if (header[LEVER_AT_LAUNCHES])
		histogram_add(&kernel->read_ticks, header[LEVER_AT_READ_TICKS]);

	if (launch->passes.count)
		add_passes(&adding);
	VECTOR_PUSH(&all->launches, (struct launch_row){ adding.kernel, launch->pid, launch->key,
							 launch->workgroups, launch->passes.count,
							 launch->lost, adding.ticks });
}

struct kernels *kernels_create(const struct name_filter *names)
{
	struct kernels *kernels = allocate(1, sizeof(*kernels));
	kernels->sink.take = take;
	kernels->filter = names;
	return kernels;
}

void kernels_destroy(struct kernels *kernels)
{
	for (size_t i = 0; i < kernels->kernels.count; i++) {
		free(kernels->kernels.items[i].label);
		histogram_deinit(&kernels->kernels.items[i].read_ticks);
	}
	for (size_t i = 0; i < kernels->regions.count; i++) {
		histogram_deinit(&kernels->regions.items[i].histogram);
		histogram_deinit(&kernels->regions.items[i].per_step);
		divergence_deinit(&kernels->regions.items[i].divergence);
	}
	for (size_t i = 0; i < kernels->spreads.count; i++)
		spread_destroy(kernels->spreads.items[i]);
	for (size_t i = 0; i < kernels->points.count; i++) {
		histogram_deinit(&kernels->points.items[i].ticks);
		histogram_deinit(&kernels->points.items[i].per_step);
	}
	struct intern *maps[] = { &kernels->names,	&kernels->kernel_ids, &kernels->region_ids,
				  &kernels->spread_ids, &kernels->point_ids,  &kernels->unit_ids };
	for (size_t i = 0; i < ARRAY_SIZE(maps); i++)
		lvr_intern_deinit(maps[i]);
	free(kernels->kernels.items);
	free(kernels->regions.items);
	free(kernels->spreads.items);
	free(kernels->points.items);
	free(kernels->units.items);
	free(kernels->launches.items);
	free(kernels);
}

struct error *kernels_add(struct kernels *kernels, const struct trace *trace)
{
	return launches_read(trace, &kernels->sink);
}

bool kernels_have_passes(const struct kernels *kernels)
{
	for (size_t i = 0; i < kernels->regions.count; i++) {
		const struct region *region = &kernels->regions.items[i];
		if (region->count && i != kernels->kernels.items[region->kernel].whole)
			return true;
	}
	return false;
}

double kernel_read_ticks(const struct kernel *kernel)
{
	return (double)histogram_percentile(&kernel->read_ticks, 50) / LEVER_CALIBRATION_READS;
}

uint32_t kernel_clock_bits(const struct kernel *kernel)
{
	if (kernel->clock_bits)
		return kernel->clock_bits;
	return kernel->readings >> 32 ? 64 : kernel->readings >> 20 ? 32 : 20;
}

const char *kernel_back_end(const struct kernel *kernel)
{
	static const char *const names[] = {
		[0] = "unknown",
		[LEVER_BACK_END_CPU] = "cpu",
		[LEVER_BACK_END_OPENCL] = "opencl",
		[LEVER_BACK_END_CUDA] = "cuda",
		[LEVER_BACK_END_HIP] = "hip",
		[LEVER_BACK_END_VULKAN] = "vulkan",
	};
	return names[kernel->back_end < ARRAY_SIZE(names) ? kernel->back_end : 0];
}
