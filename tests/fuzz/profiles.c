/* Any of the other tools' formats, through the reader that its first bytes choose. */
#include "consume.h"

#include "import/open.h"
#include "zones/as_pprof.h"

static void export_as_pprof(struct catalog *catalog, struct trace *trace)
{
	static char storage[OUT_CAPACITY];
	static struct out out = { .filter = discard, .data = storage };
	CLEANUP(profile_totals_deinit)
	struct profile_totals totals = { .catalog = catalog, .by_thread = true };
	profile_totals_add(&totals, trace->activity);
	struct pprof_profile profile = profile_as_pprof(&totals);
	if (profile.type_count)
		error_destroy(pprof_write(&out, catalog, &profile));
	free(profile.samples.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct load_options options = {
		.keep_args = true, .threads = 1, .segment = 16 + size % 241, .memory = 1 << 26
	};
	CLEANUP(lvr_catalog_deinit) struct catalog catalog;
	must(lvr_catalog_init(&catalog));
	CLEANUP(file_end) struct input input;
	input_init(&input, file_holding(data, size), "profile");
	struct trace *trace = NULL;
	error_destroy(file_adopt(file_load(&input, &options), &catalog, &trace));
	if (trace) {
		error_destroy(trace_agree_on_weight(trace, &catalog));
		consume(&catalog, trace, size % 2);
		export_as_pprof(&catalog, trace);
	}
	trace_destroy(trace);
	return 0;
}
