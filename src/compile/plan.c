#include "compile/plan.h"

#include "util/number.h"
#include "util/path.h"

void build_plan_deinit(struct build_plan *plan)
{
	for (size_t i = 0; i < plan->steps.count; i++)
		free(plan->steps.items[i].command);
	free(plan->directory);
	lvr_intern_deinit(&plan->paths);
	free(plan->makers.items);
	free(plan->steps.items);
	free(plan->waits.items);
	*plan = (struct build_plan){ 0 };
}

static struct str shortest(const struct build_plan *plan, const char *tidy)
{
	const char *within = plan->directory ? path_within(tidy, plan->directory) : NULL;
	return str_from(within ? within : tidy);
}

uint32_t build_plan_path(struct build_plan *plan, const char *path)
{
	AUTO_FREE char *tidy = path_tidy(path);
	uint32_t id = intern_number(&plan->paths, shortest(plan, tidy));
	if (id == plan->makers.count)
		VECTOR_PUSH(&plan->makers, BUILD_NONE);
	return id;
}

uint32_t build_plan_maker(const struct build_plan *plan, const char *path)
{
	AUTO_FREE char *tidy = path_tidy(path);
	uint32_t id = lvr_intern_find(&plan->paths, shortest(plan, tidy));
	return id == INTERN_NONE ? BUILD_NONE : plan->makers.items[id];
}

static enum step_kind kind_of(const char *output)
{
	AUTO_FREE char *extension = format("%s|", path_extension(output));
	// A program has no extension, but nor have the names of CMake's own chores.
	if (!extension[1])
		return strstr(output, "CMakeFiles/") || strcmp(output, "clean") == 0 ? STEP_OTHER :
										       STEP_LINK;
	if (strstr(output, "cmake_device_link") || strstr(path_name(output), ".so.") ||
	    strstr(".a|.so|.exe|.out|.elf|.bin|.dll|.lib|.dylib|", extension))
		return STEP_LINK;
	return strstr(".o|.obj|.lo|.pch|.gch|.pcm|.ptx|.cubin|.fatbin|", extension) ? STEP_COMPILE :
										      STEP_OTHER;
}

uint32_t build_plan_add(struct build_plan *plan, uint32_t output)
{
	struct build_step step = { .output = output };
	if (output != BUILD_NONE) {
		step.kind = kind_of(intern_get(&plan->paths, output).data);
		plan->makers.items[output] = (uint32_t)plan->steps.count;
	}
	VECTOR_PUSH(&plan->steps, step);
	return (uint32_t)plan->steps.count - 1;
}

static int by_step(const void *a, const void *b)
{
	return COMPARE(((const struct build_wait *)a)->step, ((const struct build_wait *)b)->step);
}

void build_plan_schedule(const struct build_plan *plan, bool last_build_only,
			 struct graph *ret_graph, struct graph_schedule *ret)
{
	size_t count = plan->waits.count;
	AUTO_FREE struct build_wait *waits = allocate(count, sizeof(*waits));
	for (size_t i = 0; i < count; i++)
		waits[i] = plan->waits.items[i];
	qsort(waits, count, sizeof(*waits), by_step);

	*ret_graph = (struct graph){ 0 };
	for (size_t step = 0, i = 0; step < plan->steps.count; step++) {
		for (; i < count && waits[i].step == step; i++) {
			uint32_t maker = plan->makers.items[waits[i].path];
			if (maker != BUILD_NONE && maker != step)
				graph_add_edge(ret_graph,
					       (struct graph_edge){ 0, maker, GRAPH_NONE });
		}
		graph_add_node(ret_graph, plan->steps.items[step].start_ns);
	}
	graph_schedule_init(ret, ret_graph);
	for (size_t i = 0; i < plan->steps.count; i++) {
		const struct build_step *step = &plan->steps.items[i];
		if (step->in_last_build || !last_build_only)
			ret->durations[i] = step->end_ns - step->start_ns;
	}
}

size_t build_plan_peak(const struct build_plan *plan)
{
	AUTO_FREE int64_t *starts = allocate(plan->steps.count, sizeof(*starts));
	AUTO_FREE int64_t *ends = allocate(plan->steps.count, sizeof(*ends));
	size_t count = 0, ended = 0, peak = 0;
	for (size_t i = 0; i < plan->steps.count; i++) {
		const struct build_step *step = &plan->steps.items[i];
		starts[count] = step->start_ns;
		ends[count] = step->end_ns;
		count += step->in_last_build && step->end_ns > step->start_ns;
	}
	qsort(starts, count, sizeof(*starts), by_int64);
	qsort(ends, count, sizeof(*ends), by_int64);
	for (size_t i = 0; i < count; i++) {
		while (ends[ended] <= starts[i])
			ended++;
		peak = GREATER(peak, i + 1 - ended);
	}
	return peak;
}

int64_t build_plan_wall_ns(const struct build_plan *plan)
{
	int64_t start = INT64_MAX, end = 0;
	for (size_t i = 0; i < plan->steps.count; i++) {
		if (plan->steps.items[i].in_last_build) {
			start = LESSER(start, plan->steps.items[i].start_ns);
			end = GREATER(end, plan->steps.items[i].end_ns);
		}
	}
	return end > start ? end - start : 0;
}
