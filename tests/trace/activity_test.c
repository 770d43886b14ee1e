/* What is written as activity is read back whole, and in order of time. */
#include "../unit.h"
#include "format/sharing.h"
#include "import/open.h"
#include "trace/activity/fields.h"
#include "trace/activity/stack.h"
#include "trace/activity/writer.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define EVENTS 40000
#define THREADS 3
#define FLUSH_EVERY 700
#define LATE_NS 5000 // Events come out of order by up to this.
#define STEP_NS 1000

struct recording {
	char folder[32], path[64];
	struct catalog catalog;
	struct trace *trace;
};

/** Every kind in turn, with random numbers in every field that is one. */
static struct activity made_up(uint64_t number)
{
	uint64_t seed = number;
	struct activity event = activity_blank(number % ACTIVITY_KINDS);
	const struct activity_layout *layout = &activity_layouts[event.kind];
	for (const struct activity_field *field = layout->fields;
	     field < layout->fields + layout->count; field++) {
		if (field->type == TYPE_NUMBER || field->type == TYPE_CPU)
			activity_set(&event, field, random_below(&seed, 1000));
		else if (field->type == TYPE_IDENTITY)
			activity_set(&event, field, random_next(&seed));
	}
	event.track = number % THREADS;
	event.time = (int64_t)(number * STEP_NS + LATE_NS);
	activity_make_sane(&event);
	return event;
}

static void record(struct recording *recording, uint64_t keep_last)
{
	static struct live_file file;
	*recording = (struct recording){ .folder = "/tmp/activity-XXXXXX" };
	assert_non_null(mkdtemp(recording->folder));
	snprintf(recording->path, sizeof(recording->path), "%s/a.lever", recording->folder);
	struct file_options options = { .keep_last = keep_last, .creator = lvr_proc_self() };
	assert_int_equal(lvr_file_open(&file, recording->path, FILE_NEW, &options), 0);

	struct activity_writer writer;
	activity_writer_init(&writer, &file);
	writer.facts = (struct run_facts){ .recorded = ACTIVITY_ALL, .start = 1, .end = 2 };
	uint32_t process = activity_writer_process(&writer, 7, "program", 0);
	for (uint32_t i = 0; i < THREADS; i++)
		assert_int_equal(activity_writer_thread(&writer, process, 7 + i, "thread"), i);
	struct site function = { .name = activity_writer_string(&writer, "leaf") };
	uint32_t stack = activity_writer_frame(
		&writer,
		(struct stack_frame){ .function = activity_writer_function(&writer, function) });
	for (uint64_t i = 0; i < EVENTS; i++) {
		// Neighbours swap, also across a flush.
		struct activity event = made_up(i ^ 3);
		event.stack = stack;
		activity_writer_add(&writer, &event);
		if (i % FLUSH_EVERY == 1)
			activity_writer_flush(&writer);
	}
	writer.facts.cpu_ns = 3;
	activity_writer_flush(&writer);
	activity_writer_deinit(&writer);
	lvr_file_close(&file);
	lvr_file_deinit(&file);
}

static void open_recording(struct recording *recording)
{
	assert_true(lvr_catalog_init(&recording->catalog));
	assert_null(file_adopt(file_open(recording->path, &(struct load_options){ 0 }),
			       &recording->catalog, &recording->trace));
}

/** Returns how many there are. Each must be just as it was written, and later than the last. */
static uint64_t check_events(struct recording *recording, uint64_t *ret_last)
{
	uint64_t count = 0;
	FOR_EACH_ACTIVITY(event, recording->trace->activity, ACTIVITY_ALL)
	{
		uint64_t number = (uint64_t)(event->time - LATE_NS) / STEP_NS;
		assert_true(!count++ || number > *ret_last);
		*ret_last = number;
		struct activity expected = made_up(number);
		assert_int_equal(event->kind, expected.kind);
		assert_string_equal(stack_function_name(&recording->catalog, event->stack).data,
				    "leaf");
		expected.stack = event->stack;
		const struct activity_layout *layout = &activity_layouts[event->kind];
		for (size_t i = 0; i < layout->count; i++)
			assert_int_equal(activity_get(event, &layout->fields[i]),
					 activity_get(&expected, &layout->fields[i]));
	}
	return count;
}

static void remove_recording(struct recording *recording)
{
	trace_destroy(recording->trace);
	lvr_catalog_deinit(&recording->catalog);
	assert_int_equal(unlink(recording->path), 0);
	assert_int_equal(rmdir(recording->folder), 0);
}

static off_t size_of(const char *path)
{
	struct stat status;
	assert_int_equal(stat(path, &status), 0);
	return status.st_size;
}

TEST(every_field_of_every_kind_comes_back)
{
	struct recording recording;
	uint64_t last = 0;
	record(&recording, 0);
	open_recording(&recording);
	assert_int_equal(check_events(&recording, &last), EVENTS);
	assert_int_equal(recording.trace->activity->facts.cpu_ns, 3);
	assert_false(recording.trace->incomplete);
	remove_recording(&recording);
}

TEST(a_cut_file_gives_what_it_has_and_says_so)
{
	struct recording recording;
	uint64_t last = 0;
	record(&recording, 0);
	assert_int_equal(truncate(recording.path, size_of(recording.path) / 2), 0);
	open_recording(&recording);
	assert_in_range(check_events(&recording, &last), EVENTS * 4 / 10, EVENTS / 2 + FLUSH_EVERY);
	assert_true(recording.trace->incomplete);
	remove_recording(&recording);
}

TEST(keep_last_holds_the_newest_and_counts_the_rest)
{
	enum { KEPT_BYTES = 64 << 10, NAMES_BYTES = 2 << 10 };
	struct recording recording;
	uint64_t last = 0;
	record(&recording, KEPT_BYTES);
	assert_in_range(size_of(recording.path), KEPT_BYTES, KEPT_BYTES + NAMES_BYTES);
	open_recording(&recording);
	uint64_t kept = check_events(&recording, &last);
	assert_in_range(kept, 1000, EVENTS / 2);
	assert_int_equal(last, EVENTS - 1);
	assert_int_equal(kept + recording.trace->losses->count[LOSS_OVERWRITTEN], EVENTS);
	// The whole run's figures are not those of the part that is left.
	const struct activity_source *activity = recording.trace->activity;
	assert_int_equal(activity->facts.cpu_ns, 0);
	assert_int_equal(activity_wall_ns(activity), activity->end - activity->first);
	remove_recording(&recording);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_field_of_every_kind_comes_back),
		cmocka_unit_test(a_cut_file_gives_what_it_has_and_says_so),
		cmocka_unit_test(keep_last_holds_the_newest_and_counts_the_rest),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
