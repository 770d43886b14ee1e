#include "zones/commands/whole.h"

#include "cli/shared/flags.h"
#include "format/file.h"

#include <sys/resource.h>

const struct flag whole_flags[] = {
	{ "min-duration", 0, "TIME", "Leave out the zones that are shorter, such as 100us" },
	{ "align", 0, NULL, "Start every trace at 0, instead of taking them to share a clock" },
	{ 0 },
};

static struct error *take(struct import *import, struct trace *trace)
{
	merge_add(&CONTAINER_OF(import, struct whole, import)->merge, trace);
	return NULL;
}

struct error *whole_init(struct whole *whole, const struct arguments *arguments)
{
	*whole = (struct whole){
		.import = { .catalog = &whole->catalog, .result = &whole->result, .take = take },
	};
	must(lvr_catalog_init(&whole->catalog));
	merge_init(&whole->merge, &whole->catalog, arguments_get(arguments, "align"));
	struct error *err = view_flags_read(arguments, &whole->options);
	return err ? err : flag_read_ns(arguments, "min-duration", &whole->options.min_duration);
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
	// Each .lever trace stays open.
	struct rlimit files;
	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });

	whole->import.keep_args = keep_args;
	struct error *err = import_paths(&whole->import, paths, count);
	view_init(&whole->view, &whole->merge.source, &whole->catalog, &whole->options);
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
	else if (view_options_are_set(&whole->options) && !whole->view.has_events)
		result_warn(&whole->result,
			    "no zones: none is left by the filters; try without them");
	return trace_error(merge->failed ? merge->failed : first, error);
}
