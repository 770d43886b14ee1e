/* The input is taken in turn for a compiler's trace, Ninja's file and log, and a preprocessor's
 * output. */
#include "compile/advice/savings.h"
#include "compile/analysis/diff.h"
#include "compile/analysis/steps.h"
#include "compile/analysis/summary.h"
#include "compile/cccl/events.h"
#include "compile/cccl/perfetto.h"
#include "compile/file.h"
#include "compile/read/ninja.h"
#include "compile/read/reader.h"
#include "compile/run/scan.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

static const struct build_place places[2] = { { "/r", NULL }, { "/r", NULL } };

static struct build_reader *read_trace(int fd, size_t window)
{
	struct build_reader *reader = build_reader_create();
	char *warning;
	reader->window = window;
	reader->trace.path = reader->trace.relative = "t";
	lseek(fd, 0, SEEK_SET);
	error_destroy(build_reader_read(reader, fd, "t", &warning));
	free(warning);
	return reader;
}

static void analyse(struct build_trace *traces[2], struct build_plan *plan, struct result *result)
{
	void *states[2] = { 0 };
	CLEANUP(build_digest_deinit)
	struct build_digest digest = { .namer.place = places[0], .with_families = true };
	build_digest_take(&digest, traces[0]);
	struct build_summary summary;
	build_summary_init(&summary);
	build_summary_add(&summary, &digest);
	build_summary_tabulate(&summary, &(struct build_summary_options){ 0 }, result);
	build_summary_deinit(&summary);

	struct build_whatif whatif;
	whatif_edit_list savings = { 0 };
	build_whatif_init(&whatif);
	build_whatif_add(&whatif, &digest);
	build_whatif_settle(&whatif, plan, places[0]);
	build_whatif_suggest(&whatif, &savings);
	free(result->headline);
	build_whatif_tabulate(&whatif, plan, &savings, &(struct build_whatif_options){ .jobs = 2 },
			      result);
	whatif_edits_deinit(&savings);
	build_whatif_deinit(&whatif);

	struct build_diff diff;
	size_t gated;
	build_diff_init(&diff, 1, 1);
	traces[1]->events.count /= 2;
	build_diff_add(&diff, &states[0], 0, traces, places);
	free(result->headline);
	free(build_diff_tabulate(&diff, &(struct build_diff_options){ .gate = INFINITY }, result,
				 &gated));
	build_diff_free_state(states[0]);
	build_diff_deinit(&diff);

	CLEANUP(build_slices_deinit) build_slice_list slices = { 0 };
	struct build_events events;
	error_destroy(build_slices_add(
		&slices, (struct build_slice){ .filter = "all", .scope_filter = "^a::" }, "", ""));
	build_events_init(&events, &slices, places);
	build_events_add(&events, &states[1], traces);
	build_events_finish(&events);
	build_events_free_state(states[1]);
	build_events_deinit(&events);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("input", 0);
	must(fd >= 0 && write(fd, data, size) == (ssize_t)size);
	AUTO_FREE char *path = format("/proc/self/fd/%d", fd);
	AUTO_FREE char *text = memcpy(allocate(size + 1, 1), data, size);
	CLEANUP(result_deinit) struct result result = { 0 };

	// The window's size must not matter.
	struct build_reader *readers[2] = { read_trace(fd, 1 + size % 61),
					    read_trace(fd, BUILD_WINDOW) };
	struct build_trace *traces[2] = { &readers[0]->trace, &readers[1]->trace };
	if (!traces[1]->incomplete && traces[0]->events.count != traces[1]->events.count)
		abort();

	CLEANUP(memory_out_deinit) struct memory_out copy;
	CLEANUP(build_namer_deinit) struct build_namer namer = { .place = places[0] };
	memory_out_init(&copy);
	build_copy_trace((struct str){ text, size }, &(struct build_copy_options){ &namer, 5 },
			 &copy.out);

	// A build file could name any other for lever to read.
	CLEANUP(build_plan_deinit) struct build_plan plan = { .directory = format("/r") };
	if (!memmem(data, size, "include", 7) && !memmem(data, size, "subninja", 8))
		error_destroy(build_ninja_read_file(path, &plan));
	error_destroy(build_ninja_read_log(path, &plan, &result));
	free(build_steps_tabulate(&plan, 0, &result));

	build_scan_text(text, size, &(struct build_unit){ .source = "/r/a.c", .directory = "/r" },
			&traces[0]->includes);
	analyse(traces, &plan, &result);
	build_reader_destroy(readers[0]);
	build_reader_destroy(readers[1]);
	close(fd);
	return 0;
}
