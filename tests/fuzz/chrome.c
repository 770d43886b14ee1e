#include "consume.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct str text = { (const char *)data, size };
	CLEANUP(lvr_catalog_deinit) struct catalog catalog;
	must(lvr_catalog_init(&catalog));
	struct trace *trace = NULL;
	// Small segments, so that even a short input is guessed at and carried over.
	error_destroy(load_text(text, 16 + size % 241, 1, &catalog, &trace));
	if (trace)
		consume(&catalog, trace, size % 2);
	trace_destroy(trace);
	return 0;
}
