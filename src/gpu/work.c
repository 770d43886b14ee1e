#include "gpu/work.h"

const char *const op_kind_names[OP_KINDS] = { "alloc", "h2d",	 "kernel", "d2h",
					      "d2d",   "memset", "free",   "other" };

void gpu_work_deinit(struct gpu_work *work)
{
	free(work->calls.items);
	free(work->ops.items);
	free(work->roots.items);
	free(work->args.items);
	free(work->op_ids.items);
	free(work->call_causes.items);
	free(work->copies.items);
	free(work->regions.items);
	free(work->waits.items);
	free(work->edges.items);
	free(work->arrays.items);
	free(work->limits.items);
	free(work->queue_flags.items);
	lvr_intern_deinit(&work->queues);
	lvr_intern_deinit(&work->nodes);
	lvr_intern_deinit(&work->launches);
	lvr_intern_deinit(&work->threads);
	lvr_intern_deinit(&work->devices);
	lvr_intern_deinit(&work->handles);
}

void gpu_put_place(struct table *table, const struct catalog *catalog, uint32_t site)
{
	table_put_source(table, catalog, site, catalog_site(catalog, site)->file != 0);
}

static char *show_sizes(const int64_t *of)
{
	long long x = of[0], y = of[1], z = of[2];
	return z > 1 ? format("%lldx%lldx%lld", x, y, z) :
	       y > 1 ? format("%lldx%lld", x, y) :
	       x     ? format("%lld", x) :
		       format("?");
}

char *gpu_show_shape(const struct gpu_launch *launch)
{
	if (!launch || (!launch->grid[0] && !launch->block[0]))
		return format("%s", "");
	AUTO_FREE char *grid = show_sizes(launch->grid);
	AUTO_FREE char *block = show_sizes(launch->block);
	return launch->block[0] ? format("%s of %s", grid, block) : format("%s in all", grid);
}
