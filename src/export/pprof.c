#include "export/pprof.h"

#include "export/proto.h"
#include "trace/activity/activity.h"
#include "util/number.h"

// Field numbers, from proto/profile.proto in pprof's source.
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_DURATION = 10,
	PROFILE_DEFAULT_TYPE = 14,
};
enum { TYPE_NAME = 1, TYPE_UNIT = 2 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2, SAMPLE_LABEL = 3 };
enum { LABEL_KEY = 1, LABEL_TEXT = 2, LABEL_NUMBER = 3 };
enum { MAPPING_ID = 1, MAPPING_PATH = 5, MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_INLINED = 10 };
enum { LOCATION_ID = 1, LOCATION_MAPPING = 2, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER = 2 };
enum { FUNCTION_ID = 1, FUNCTION_NAME = 2, FUNCTION_FILE = 4, FUNCTION_LINE = 5 };

#define INLINED_MAX 64 // Frames in one location.

struct line {
	uint32_t function, number;
};

/** The location that a stack ends in: a frame, and those inlined into it. */
struct placed {
	uint32_t location; // Its id; 0 until it is known.
	uint32_t rest; // The stack that calls it.
};

/** Each thing's id is its number among these, plus 1. All are written after the samples. */
struct writer {
	struct out *out;
	const struct catalog *catalog;
	struct buffer message;
	struct intern strings, mappings, functions, locations;
	struct placed *placed; // By stack.
	VECTOR(struct line) lines;
};

static uint64_t string_of(struct writer *writer, struct str text)
{
	return intern_number(&writer->strings, text);
}

static void put_string(struct writer *writer, unsigned field, uint32_t string)
{
	proto_integer(&writer->message, field,
		      string_of(writer, catalog_string(writer->catalog, string)));
}

static void flush(struct writer *writer)
{
	out_bytes(writer->out, writer->message.data, writer->message.size);
	writer->message.size = 0;
}

static struct placed place(struct writer *writer, uint32_t stack)
{
	struct placed *placed = &writer->placed[stack];
	if (placed->location)
		return *placed;
	writer->lines.count = 0;
	for (bool is_inlined = true; is_inlined && stack;) {
		const struct stack_frame *frame = catalog_frame(writer->catalog, stack);
		// In pprof, a line is always in its function's file.
		bool has_line = frame->file == catalog_site(writer->catalog, frame->function)->file;
		VECTOR_PUSH(&writer->lines,
			    (struct line){ frame->function, has_line ? frame->line : 0 });
		is_inlined = frame->flags & FRAME_INLINED && writer->lines.count < INLINED_MAX;
		stack = frame->caller;
	}
	struct str key = { (const char *)writer->lines.items,
			   writer->lines.count * sizeof(struct line) };
	return *placed = (struct placed){ intern_number(&writer->locations, key) + 1, stack };
}

static void put_label(struct writer *writer, const char *key, unsigned field, uint64_t value)
{
	size_t label = proto_open(&writer->message, SAMPLE_LABEL);
	proto_integer(&writer->message, LABEL_KEY, string_of(writer, str_from(key)));
	proto_integer(&writer->message, field, value);
	proto_close(&writer->message, label);
}

static void put_sample(struct writer *writer, const struct pprof_sample *sample, size_t type_count)
{
	struct buffer *message = &writer->message;
	size_t opened = proto_open(message, PROFILE_SAMPLE),
	       list = proto_open(message, SAMPLE_LOCATIONS);
	for (uint32_t stack = sample->stack; stack; stack = writer->placed[stack].rest)
		proto_packed(message, place(writer, stack).location);
	proto_close(message, list);
	list = proto_open(message, SAMPLE_VALUES);
	for (size_t i = 0; i < type_count; i++)
		proto_packed(message, (uint64_t)sample->values[i]);
	proto_close(message, list);
	if (sample->track != NO_TRACK) {
		const struct track *track = catalog_track(writer->catalog, sample->track);
		put_label(writer, "pid", LABEL_NUMBER,
			  (uint64_t)catalog_process(writer->catalog, track->process)->pid);
		put_label(writer, "tid", LABEL_NUMBER, (uint64_t)track->tid);
		if (track->name)
			put_label(writer, "thread", LABEL_TEXT,
				  string_of(writer, catalog_string(writer->catalog, track->name)));
	}
	proto_close(message, opened);
	flush(writer);
}

static void put_location(struct writer *writer, uint32_t number)
{
	struct buffer *message = &writer->message;
	struct str key = intern_get(&writer->locations, number);
	const struct line *lines = (const void *)key.data;
	uint32_t module = catalog_site(writer->catalog, lines->function)->category;
	size_t opened = proto_open(message, PROFILE_LOCATION);
	proto_integer(message, LOCATION_ID, (uint64_t)number + 1);
	proto_integer(message, LOCATION_MAPPING,
		      (uint64_t)intern_number(&writer->mappings, STR_OF(module)) + 1);
	for (size_t i = 0; i < key.size / sizeof(*lines); i++) {
		size_t line = proto_open(message, LOCATION_LINE);
		proto_integer(
			message, LINE_FUNCTION,
			(uint64_t)intern_number(&writer->functions, STR_OF(lines[i].function)) + 1);
		proto_integer(message, LINE_NUMBER, lines[i].number);
		proto_close(message, line);
	}
	proto_close(message, opened);
	flush(writer);
}

static uint32_t key_of(const struct intern *keys, uint32_t number)
{
	return *(const uint32_t *)(const void *)intern_get(keys, number).data;
}

static void put_function(struct writer *writer, uint32_t number)
{
	const struct site *site = catalog_site(writer->catalog, key_of(&writer->functions, number));
	size_t opened = proto_open(&writer->message, PROFILE_FUNCTION);
	proto_integer(&writer->message, FUNCTION_ID, (uint64_t)number + 1);
	put_string(writer, FUNCTION_NAME, site->name);
	put_string(writer, FUNCTION_FILE, site->file);
	proto_integer(&writer->message, FUNCTION_LINE, site->line);
	proto_close(&writer->message, opened);
	flush(writer);
}

static void put_mapping(struct writer *writer, uint32_t number)
{
	size_t opened = proto_open(&writer->message, PROFILE_MAPPING);
	proto_integer(&writer->message, MAPPING_ID, (uint64_t)number + 1);
	put_string(writer, MAPPING_PATH, key_of(&writer->mappings, number));
	// It has functions, files, lines and inlined frames, so pprof need not look for the file.
	for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINED; field++)
		proto_integer(&writer->message, field, true);
	proto_close(&writer->message, opened);
	flush(writer);
}

static void put_types(struct writer *writer, const struct pprof_profile *profile)
{
	struct buffer *message = &writer->message;
	for (size_t i = 0; i < profile->type_count; i++) {
		size_t opened = proto_open(message, PROFILE_SAMPLE_TYPE);
		proto_integer(message, TYPE_NAME,
			      string_of(writer, str_from(profile->types[i].name)));
		proto_integer(message, TYPE_UNIT,
			      string_of(writer, str_from(profile->types[i].unit)));
		proto_close(message, opened);
	}
	proto_integer(message, PROFILE_DEFAULT_TYPE,
		      string_of(writer, str_from(profile->types[profile->shown_type].name)));
	proto_integer(message, PROFILE_DURATION, (uint64_t)profile->duration_ns);
	flush(writer);
}

static uint64_t count_frames(const struct catalog *catalog, const struct pprof_profile *profile)
{
	AUTO_FREE uint32_t *depths = allocate(catalog_stack_count(catalog), sizeof(*depths));
	uint64_t frames = 0;
	for (uint32_t stack = 1; stack < catalog_stack_count(catalog); stack++)
		depths[stack] = depths[catalog_frame(catalog, stack)->caller] + 1;
	for (size_t i = 0; i < profile->samples.count; i++)
		frames += depths[profile->samples.items[i].stack];
	return frames;
}

struct error *pprof_write(struct out *out, const struct catalog *catalog,
			  const struct pprof_profile *profile)
{
	if (count_frames(catalog, profile) > PPROF_FRAMES_MAX)
		return error_failed(
			"pprof would need more than 268 million frames, as each sample repeats all of its callers; export a part of the trace, or to .pftrace");
	struct writer writer = { .out = out,
				 .catalog = catalog,
				 .placed = allocate(catalog_stack_count(catalog),
						    sizeof(*writer.placed)) };
	string_of(&writer, STR(""));
	put_types(&writer, profile);
	for (size_t i = 0; i < profile->samples.count; i++)
		put_sample(&writer, &profile->samples.items[i], profile->type_count);
	for (uint32_t i = 0; i < intern_count(&writer.locations); i++)
		put_location(&writer, i);
	for (uint32_t i = 0; i < intern_count(&writer.functions); i++)
		put_function(&writer, i);
	for (uint32_t i = 0; i < intern_count(&writer.mappings); i++)
		put_mapping(&writer, i);
	for (uint32_t i = 0; i < intern_count(&writer.strings); i++) {
		proto_string(&writer.message, PROFILE_STRING, intern_get(&writer.strings, i));
		flush(&writer);
	}
	struct intern *tables[] = { &writer.strings, &writer.mappings, &writer.functions,
				    &writer.locations };
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		lvr_intern_deinit(tables[i]);
	lvr_buffer_deinit(&writer.message);
	free(writer.placed);
	free(writer.lines.items);
	return NULL;
}
