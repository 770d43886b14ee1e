/* Goes through the records of a perf.data file, following its tasks and what they map. */
#include "import/perf/readers.h"

#include "import/perf/events.h"
#include "import/perf/stacks.h"
#include "util/nomalloc/sort.h"
#include "util/renumber.h"
#include "util/units.h"

#include <sys/mman.h>

#define MISC_MMAP_BUILD_ID (1 << 14) // Older headers lack it.
#define FILE_IDENTITY_BYTES 24
#define BUILD_ID_OFFSET 4 // In those, after its size.

struct data_reader {
	struct store *store;
	struct perf_file file;
	struct perf_stacks stacks;
	struct sampled_events events;
	VECTOR(uint32_t) event_numbers; // By the file's.
	struct map comms; // From tids to strings.
	uint64_t damaged;
};

/** For a file that lacks the part which has the names. To be freed. */
static char *make_up_name(const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK)
		return format("%s",
			      attr->config == PERF_COUNT_SW_CPU_CLOCK ? "cpu-clock" : "task-clock");
	// The high half may say which kind of core.
	if (attr->type == PERF_TYPE_HARDWARE && (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES)
		return format("cycles");
	return format("events of type %u, number %llu", attr->type, attr->config);
}

static void name_events(struct data_reader *reader)
{
	for (size_t i = 0; i < reader->file.events.count; i++) {
		const struct perf_event *event = &reader->file.events.items[i];
		AUTO_FREE char *made_up = make_up_name(&event->attr);
		uint32_t number = sampled_events_find(
			&reader->events, event->name.size ? event->name : str_from(made_up));
		struct sampled_event *sampled = &reader->events.events.items[number];
		sampled->lacks_periods |=
			event->attr.freq && !(event->attr.sample_type & PERF_SAMPLE_PERIOD);
		sampled->lacks_times |= !(event->attr.sample_type & PERF_SAMPLE_TIME);
		VECTOR_PUSH(&reader->event_numbers, number);
	}
}

static void take_sample(struct data_reader *reader, struct perf_record_view record)
{
	uint32_t event = perf_event_of(&reader->file, &record);
	const struct perf_event_attr *attr = &reader->file.events.items[event].attr;
	struct perf_sample_fields fields;
	if (!perf_sample_parse(attr, record.body, &fields) || fields.time > TIME_MAX) {
		reader->damaged++;
		return;
	}
	sampled_events_add(&reader->events, reader->event_numbers.items[event],
			   (struct weighed_sample){
				   .time = (int64_t)fields.time,
				   .weight = (int64_t)fields.period,
				   .track = sampled_thread(reader->store, (int32_t)fields.pid,
							   (int32_t)fields.tid,
							   renumbered(&reader->comms, fields.tid)),
				   .stack = perf_stacks_find(&reader->stacks, attr, &fields,
							     record.header.misc &
								     PERF_RECORD_MISC_CPUMODE_MASK),
				   .cpu = attr->sample_type & PERF_SAMPLE_CPU ? fields.cpu + 1 : 0,
			   });
}

/** What a PERF_RECORD_MMAP2 has more than a PERF_RECORD_MMAP. False if it maps no code. */
static bool take_file_facts(struct perf_record_view *record, struct build_id *ret)
{
	if (record->header.type == PERF_RECORD_MMAP)
		return !(record->header.misc & PERF_RECORD_MISC_MMAP_DATA);
	struct str identity = perf_take(&record->body, FILE_IDENTITY_BYTES);
	if (record->header.misc & MISC_MMAP_BUILD_ID && !record->body.overran) {
		ret->size = LESSER((size_t)(uint8_t)*identity.data,
				   FILE_IDENTITY_BYTES - BUILD_ID_OFFSET);
		memcpy(ret->bytes, identity.data + BUILD_ID_OFFSET, ret->size);
	}
	return PERF_TAKE(&record->body, uint64_t) & PROT_EXEC;
}

static void take_mapping(struct data_reader *reader, struct perf_record_view record)
{
	struct perf_stacks *stacks = &reader->stacks;
	struct perf_bytes *body = &record.body;
	uint32_t pid = (uint32_t)PERF_TAKE(body, uint64_t);
	uint64_t start = PERF_TAKE(body, uint64_t), size = PERF_TAKE(body, uint64_t),
		 offset = PERF_TAKE(body, uint64_t);
	struct build_id id = { .size = 0 };
	bool is_code = take_file_facts(&record, &id);
	struct str path = perf_take_name(body, (size_t)(body->end - body->at));
	unsigned mode = record.header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	if (mode == PERF_RECORD_MISC_KERNEL && head_starts_with(path, STR(KERNEL_MODULE))) {
		stacks->kernel.anchor = (struct str){ path.data + strlen(KERNEL_MODULE),
						      path.size - strlen(KERNEL_MODULE) };
		stacks->kernel.anchor_address = offset;
		stacks->kernel.build_id = id.size ? id : stacks->kernel.build_id;
	}
	if (mode != PERF_RECORD_MISC_USER || !is_code || body->overran)
		return;

	// The kernel calls memory that is of no file "//anon". A JIT compiler may name the code
	// there.
	bool is_file = (head_starts_with(path, STR("/")) && !head_starts_with(path, STR("//")) &&
			!head_starts_with(path, STR("/memfd:"))) ||
		       str_equal(path, STR("[vdso]"));
	struct profiled_file *file =
		is_file ? code_files_add(&stacks->files, path,
					 id.size ? id : perf_build_id_of(&reader->file, path)) :
			  NULL;
	address_space_map(&perf_stacks_process(stacks, pid)->code,
			  (struct code_range){ start, start + size, start - offset, file });
	reader->store->held_bytes += sizeof(struct code_range);
}

static void take_comm(struct data_reader *reader, struct perf_record_view record)
{
	struct perf_bytes *body = &record.body;
	uint32_t pid = PERF_TAKE(body, uint32_t), tid = PERF_TAKE(body, uint32_t);
	renumber(&reader->comms, tid,
		 store_string(reader->store, perf_take_name(body, (size_t)(body->end - body->at))));
	if (record.header.misc & PERF_RECORD_MISC_COMM_EXEC)
		perf_stacks_process(&reader->stacks, pid)->code.count = 0;
}

static void take_fork(struct data_reader *reader, struct perf_record_view record)
{
	struct perf_bytes *body = &record.body;
	uint32_t pid = PERF_TAKE(body, uint32_t), parent_pid = PERF_TAKE(body, uint32_t);
	uint32_t tid = PERF_TAKE(body, uint32_t), parent_tid = PERF_TAKE(body, uint32_t);
	renumber(&reader->comms, tid, renumbered(&reader->comms, parent_tid));
	// perf makes up such a record for each process that was there before it, and marks it.
	if (pid == parent_pid || record.header.misc & PERF_RECORD_MISC_FORK_EXEC)
		return;
	struct address_space parent = perf_stacks_process(&reader->stacks, parent_pid)->code;
	address_space_copy(&perf_stacks_process(&reader->stacks, pid)->code, &parent);
	reader->store->held_bytes += parent.count * sizeof(struct code_range);
}

/** If perf started the command, the recording begins with its exec, and ends with the last exit. */
static void note_wall_time(const struct data_reader *reader)
{
	const struct perf_timed_record *records = reader->file.records.items;
	size_t count = reader->file.records.count,
	       first = COUNT_LEADING(i, count, !records[i].time);
	while (count > first &&
	       perf_record_at(records[count - 1].start).header.type != PERF_RECORD_EXIT)
		count--;
	if (count <= first || records[count - 1].time > TIME_MAX)
		return;
	struct perf_event_header header = perf_record_at(records[first].start).header;
	if (header.type == PERF_RECORD_COMM && header.misc & PERF_RECORD_MISC_COMM_EXEC &&
	    !reader->file.is_cut && !reader->file.is_unfinished)
		samples_span(reader->store, (int64_t)records[first].time,
			     (int64_t)LESSER(VECTOR_LAST(&reader->file.records).time, TIME_MAX));
}

static void warn(const struct data_reader *reader)
{
	const struct perf_file *file = &reader->file;
	struct store *store = reader->store;
	if (file->is_unfinished)
		strings_add(&store->warnings,
			    "perf had not finished writing it; showing the samples so far");
	else if (file->is_cut)
		strings_add(&store->warnings,
			    "cut off or damaged; showing the samples that are whole");
	if (reader->damaged)
		strings_add(&store->warnings, "skipped %s damaged sample%s",
			    show_count((int64_t)reader->damaged).text, plural(reader->damaged));
	if (file->lost_samples)
		strings_add(
			&store->warnings,
			"perf lost %s record%s; give it larger buffers with -m, or a lower rate",
			show_count((int64_t)(file->lost_samples & INT64_MAX)).text,
			plural(file->lost_samples));
	if (file->has_instruction_trace)
		strings_add(
			&store->warnings,
			"left out its hardware trace; pipe 'perf script --itrace' into lever instead");
	store->incomplete =
		file->is_unfinished || file->is_cut || reader->damaged || file->lost_samples;
}

struct error *perf_data_read(struct input *input, const struct load_options *options,
			     struct store *store)
{
	struct data_reader reader = { .store = store, .events.store = store };
	struct error *err = perf_file_open(&reader.file, input, options);
	perf_stacks_init(&reader.stacks, store, &reader.file, input_written_at(input));
	name_events(&reader);
	renumber(&reader.comms, 0, store_string(store, STR("swapper")));
	store->held_bytes += reader.file.unpacked.size;
	for (size_t i = 0; i < reader.file.records.count && !err; i++) {
		struct perf_record_view record = perf_record_at(reader.file.records.items[i].start);
		if (record.header.type == PERF_RECORD_SAMPLE)
			take_sample(&reader, record);
		else if (record.header.type == PERF_RECORD_COMM)
			take_comm(&reader, record);
		else if (record.header.type == PERF_RECORD_FORK)
			take_fork(&reader, record);
		else if (record.header.type != PERF_RECORD_EXIT)
			take_mapping(&reader, record);
		err = store_check(store, input, options);
	}
	note_wall_time(&reader);
	warn(&reader);
	perf_stacks_deinit(&reader.stacks);
	perf_file_close(&reader.file);
	sampled_events_finish(&reader.events);
	lvr_map_deinit(&reader.comms);
	free(reader.event_numbers.items);
	return err ? err : samples_conclude(store, input, (struct skipped_lines){ 0 });
}
