/* Puts a trace through all that takes one, so that a fuzzer finds what a reader let past. */
#ifndef CONSUME_H
#define CONSUME_H

#include "../digest.h"
#include "export/chrome_profile.h"
#include "export/nomalloc/chrome.h"
#include "export/perfetto.h"
#include "export/render.h"
#include "gpu/gpu.h"
#include "trace/view.h"
#include "zones/summary.h"

static inline int discard(struct out *out, const char *data, size_t size)
{
	(void)out;
	(void)data;
	(void)size;
	return 0;
}

static inline void consume(struct catalog *catalog, struct trace *trace, bool through_view)
{
	static struct out out = { .filter = discard };
	static char storage[OUT_CAPACITY];
	out.data = storage;

	struct digest digest = { .catalog = catalog };
	digest_trace(&digest, trace);

	struct view_options options = { .to = VIEW_UNBOUNDED };
	if (through_view)
		options = (struct view_options){ .from = 2000, .to = 9000, .min_duration = 1000 };
	struct view view;
	view_init(&view, trace->source, catalog, &options);

	CLEANUP(result_deinit) struct result result = { 0 };
	CLEANUP(summary_deinit) struct summary summary;
	summary_init(&summary, catalog, ZONES_BY_PATH | ZONES_BY_THREAD);
	error_destroy(summary_add_trace(&summary, trace, &options));
	summary_tabulate_groups(&summary, &(struct zones_options){ .top = 5 }, &result);
	summary_tabulate_callers(&summary, EVERY_FUNCTION, &(struct zones_options){ .top = 5 },
				 &result);
	summary_tabulate(&summary, &(struct zones_options){ .top = 5 }, 5, &result);
	CLEANUP(gpu_work_deinit) struct gpu_work work = { .catalog = catalog, .keep_args = true };
	gpu_work_add(&work, trace->source);
	gpu_work_link(&work);
	free(result.headline);
	gpu_tabulate(&work, 5, &result);
	gpu_tabulate_timeline(&work, 5, &result);
	render_terminal(&out, &result, &(struct terminal){ .width = 60, .unicode = true });
	render_json(&out, &result);
	lvr_chrome_write(&(struct json_writer){ .out = &out }, catalog, &view.source,
			 trace->losses);
	chrome_write_profile(&(struct json_writer){ .out = &out }, catalog, trace->activity,
			     view.source.start);
	perfetto_write(&out, catalog, &view.source, trace->activity, trace->losses);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
