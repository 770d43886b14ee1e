#include "import/perf/readers.h"

#include "import/perf/events.h"
#include "import/perf/script_line.h"
#include "import/profiles/readers.h"
#include "symbols/names.h"
#include "util/lines.h"
#include "util/number.h"

#define KERNEL_ADDRESSES 0xffff000000000000ull

struct script_code {
	uint64_t address;
	struct named_code code;
};

struct script_reader {
	struct store *store;
	struct sampled_events events;
	struct intern symbols, codes;
	VECTOR(uint32_t) names; // By symbol.
	VECTOR(struct stack_frame) known_frames; // By code.

	// The sample in hand.
	bool is_open, has_frame_lines;
	struct weighed_sample sample;
	uint32_t event;
	VECTOR(struct script_code) chain; // Innermost first.
	struct frames frames;
};

static bool is_remark(struct str line)
{
	return line.size && *line.data == '#' && (line.size == 1 || line.data[1] == ' ');
}

static bool is_frame_line(struct str line)
{
	struct script_frame frame;
	return line.size && *line.data == '\t' && script_parse_frame(line, &frame) &&
	       (frame.symbol.size || str_ends_with(line, STR(")")) ||
		str_ends_with(line, STR("]")));
}

bool perf_script_recognize(struct str head)
{
	struct str rest = head, line = STR(""), next;
	struct script_header header = { .is_sample = false };
	bool is_header = false;
	if (memchr(head.data, '\0', head.size))
		return false;
	while (!header.is_sample && lines_split(&rest, &line)) {
		if (line.size && !is_remark(line))
			is_header = script_parse_header(line, &header);
	}
	// A time and a word with a colon could be any log's, and an address any table's.
	bool has_event =
		header.time >= 0 && header.event.size && (header.period >= 0 || header.cpu >= 0);
	bool has_frame = header.frame.size &&
			 (header.time >= 0 || header.event.size || str_ends_with(line, STR(")")));
	if (!header.is_sample || (is_header && (has_event || has_frame)) || is_frame_line(line))
		return header.is_sample;
	struct script_frame frame;
	return lines_split(&rest, &next) &&
	       (is_frame_line(next) || (header.time >= 0 && str_ends_with(next, STR(")")) &&
					script_parse_frame(next, &frame)));
}

static void add_frame(struct script_reader *reader, const struct script_frame *frame)
{
	uint32_t symbol = intern_number(&reader->symbols, frame->symbol);
	if (symbol == reader->names.count)
		VECTOR_PUSH(&reader->names, samples_symbol(reader->store, frame->symbol));
	struct named_code code = { .function = reader->names.items[symbol],
				   .module = store_string(reader->store, frame->module),
				   .flags = (frame->is_inlined ? FRAME_INLINED : 0) |
					    (frame->address >= KERNEL_ADDRESSES ? FRAME_KERNEL :
										  0) };
	VECTOR_PUSH(&reader->chain, (struct script_code){ frame->address, code });
}

/** With -F +srcline, each frame is followed by "FILE:LINE", or by something else if that is
 * unknown. */
static void add_source_line(struct script_reader *reader, char *line, size_t size)
{
	struct named_code *code = &VECTOR_LAST(&reader->chain).code;
	if (str_ends_with((struct str){ line, size }, STR(" (inlined)"))) {
		line[size - strlen(" (inlined)")] = '\0';
		code->flags |= FRAME_INLINED;
	}
	char *file = source_line_parse(line + strspn(line, " "), &code->line);
	if (file)
		code->file = catalog_add_formatted(&reader->store->catalog, file);
}

static struct stack_frame frame_of(struct script_reader *reader, struct named_code code)
{
	// One function's lines may be in several files, so the frame has the file, and not the
	// function.
	uint32_t file = code.file, line = code.line;
	code.file = code.line = 0;
	struct stack_frame *known = KEYED(&reader->known_frames, &reader->codes, code);
	if (!known->function)
		*known = samples_frame(reader->store, code);
	return (struct stack_frame){
		.function = known->function, .file = file, .line = line, .flags = known->flags
	};
}

static void close_sample(struct script_reader *reader)
{
	struct script_code *chain = reader->chain.items;
	// An inlined function is in the file of the one that it was inlined into.
	for (size_t i = reader->chain.count; i-- > 1;) {
		if (!chain[i - 1].code.module && chain[i - 1].address == chain[i].address)
			chain[i - 1].code.module = chain[i].code.module;
	}
	for (size_t i = 0; i < reader->chain.count && reader->is_open; i++)
		VECTOR_PUSH(&reader->frames, frame_of(reader, chain[i].code));
	if (reader->is_open) {
		reader->sample.stack = samples_stack(reader->store, &reader->frames);
		sampled_events_add(&reader->events, reader->event, reader->sample);
	}
	reader->is_open = reader->has_frame_lines = false;
	reader->chain.count = 0;
}

static void open_sample(struct script_reader *reader, const struct script_header *header)
{
	struct store *store = reader->store;
	close_sample(reader);
	if (!header->is_sample)
		return;
	uint32_t comm = store_string(store, header->comm);
	reader->is_open = true;
	reader->event = sampled_events_find(&reader->events, header->event);
	reader->events.events.items[reader->event].lacks_periods |= header->period < 0;
	reader->events.events.items[reader->event].lacks_times |= header->time < 0;
	reader->sample = (struct weighed_sample){
		.time = GREATER(header->time, 0),
		.weight = header->period,
		.cpu = (uint32_t)(header->cpu + 1),
		.track = header->tid >= 0 ? sampled_thread(store, header->pid, header->tid, comm) :
					    samples_only_track(store),
	};
	struct script_frame frame;
	if (script_parse_frame(header->frame, &frame))
		add_frame(reader, &frame);
}

static void take_frame_line(struct script_reader *reader, const struct script_frame *frame)
{
	// With none of the fields of a first line, that line is empty.
	if (!reader->is_open) {
		struct script_header header;
		script_parse_header(STR(""), &header);
		open_sample(reader, &header);
	}
	// What looked like a frame on the first line was a tracepoint's text.
	reader->chain.count = reader->has_frame_lines ? reader->chain.count : 0;
	reader->has_frame_lines = true;
	add_frame(reader, frame);
}

/** `has_fields` says whether samples so far had a time, an event or an address on their first
 * lines. */
static bool take_line(struct script_reader *reader, char *text, size_t size, bool *has_fields)
{
	struct str line = { text, size };
	struct script_header header;
	struct script_frame frame;
	bool is_frame = (*text == '\t' || *text == ' ') && script_parse_frame(line, &frame);
	if (!size) {
		close_sample(reader);
	} else if (is_frame && *text == '\t') {
		bool is_stray = !reader->is_open && *has_fields;
		if (!is_stray)
			take_frame_line(reader, &frame);
		return !is_stray;
	} else if (script_parse_header(line, &header) &&
		   (header.time >= 0 || !is_frame || !reader->is_open ||
		    (reader->chain.count && !reader->has_frame_lines))) {
		*has_fields = true;
		open_sample(reader, &header);
	} else if (is_frame && reader->is_open) {
		take_frame_line(reader, &frame); // Its tab has become spaces.
	} else if (*text == ' ' && reader->chain.count) {
		add_source_line(reader, text, size);
	} else if (!*has_fields && !reader->is_open) {
		open_sample(reader, &header);
	} else {
		return false;
	}
	return true;
}

struct error *perf_script_read(struct input *input, const struct load_options *options,
			       struct store *store)
{
	CLEANUP(line_reader_deinit)
	struct line_reader text = { .input = input, .line_max = PROFILE_LINE_MAX };
	struct script_reader reader = { .store = store, .events.store = store };
	struct skipped_lines skipped = { 0 };
	struct error *err = NULL;
	bool has_fields = false;
	size_t size;
	for (char *line; !err && (line = line_reader_next(&text, &size));) {
		size_t held = reader.chain.capacity;
		if (!is_remark((struct str){ line, size }) &&
		    !take_line(&reader, line, size, &has_fields))
			skipped_lines_add(&skipped, text.number);
		store->held_bytes += (reader.chain.capacity - held) * sizeof(*reader.chain.items);
		err = store_check(store, input, options);
	}
	close_sample(&reader);
	sampled_events_finish(&reader.events);
	lvr_intern_deinit(&reader.symbols);
	lvr_intern_deinit(&reader.codes);
	free(reader.names.items);
	free(reader.known_frames.items);
	free(reader.chain.items);
	free(reader.frames.items);
	return err ? err : samples_conclude(store, input, skipped);
}
