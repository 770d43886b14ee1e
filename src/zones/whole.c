#include "zones/whole.h"

#include <sys/resource.h>

static struct error *take(struct import *import, struct trace *trace)
{
	struct whole *whole = CONTAINER_OF(import, struct whole, import);
	merge_add(&whole->merge, trace);
	return trace_check_view(trace, &whole->options);
}

void whole_init(struct whole *whole, bool align)
{
	*whole = (struct whole){
		.import = { .catalog = &whole->catalog, .result = &whole->result, .take = take },
	};
	must(lvr_catalog_init(&whole->catalog));
	merge_init(&whole->merge, &whole->catalog, align);

	// Each .lever trace stays open.
	struct rlimit files;
	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
}

void whole_deinit(struct whole *whole)
{
	merge_deinit(&whole->merge);
	view_options_deinit(&whole->options);
	lvr_catalog_deinit(&whole->catalog);
	result_deinit(&whole->result);
}

struct error *whole_load(struct whole *whole, char *const *paths, size_t count, bool keep_args)
{
	whole->import.keep_args = keep_args;
	struct error *err = import_paths(&whole->import, paths, count);
	view_init(&whole->view, &whole->merge.source, &whole->catalog, &whole->options);
	whole->activity = activity_view_init(
		&whole->activity_view, activity_mix_source(&whole->merge.activity), &whole->view);
	return err;
}

struct error *whole_conclude(struct whole *whole, int error)
{
	const struct merge *merge = &whole->merge;
	const struct trace *first = merge->parts.items[0].trace;
	for (size_t i = 0; i < merge->parts.count; i++)
		trace_report(merge->parts.items[i].trace, &whole->result);

	whole->losses.count[LOSS_UNLINKED_FLOW] += whole->view.losses.count[LOSS_UNLINKED_FLOW];
	losses_report(&whole->losses, merge->parts.count > 1 ? "the traces" : first->path,
		      &whole->result);
	if (!merge->has_events)
		result_warn(&whole->result, "no zones: %s", first->why_empty);
	else if (view_options_are_set(&whole->options) && !whole->view.has_events &&
		 !whole->activity)
		result_warn(&whole->result,
			    "no zones: none is left by the filters; try without them");
	return trace_error(merge->failed ? merge->failed : first, error);
}
