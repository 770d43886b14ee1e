#include "compile/read/reader.h"

#include "import/chrome_read.h"
#include "util/input.h"
#include "util/units.h"

#define KNOWN_NAMES 64

struct open_event {
	uint32_t name, id, detail, thread;
	int64_t start;
};

/** One file being read. */
struct pass {
	struct build_reader *reader;
	struct input input;
	const char *p, *end; // What is in the window and not yet taken.
	bool ended; // Nothing follows the window.

	struct thread_key {
		int64_t pid, tid, flags;
	} last_key;
	uint32_t last_thread;
	struct {
		uint32_t name;
		struct build_meaning meaning;
	} known[KNOWN_NAMES];
	VECTOR(struct open_event) open;

	bool has_events, closed, renamed, repaired;
	uint64_t malformed, timeless;
	const char *excess; // The limit that it passed.
};

struct build_reader *build_reader_create(void)
{
	struct build_reader *reader = allocate(1, sizeof(*reader));
	parser_init(&reader->parser, false);
	reader->parser.for_compiler = reader->trace.strings = &reader->strings;
	build_strings_clear(&reader->strings);
	reader->window = BUILD_WINDOW;
	return reader;
}

void build_reader_destroy(struct build_reader *reader)
{
	if (!reader)
		return;
	build_trace_deinit(&reader->trace);
	parser_deinit(&reader->parser);
	build_strings_deinit(&reader->strings);
	build_strings_deinit(&reader->threads);
	lvr_buffer_deinit(&reader->text);
	free(reader);
}

void build_reader_clear(struct build_reader *reader)
{
	build_trace_clear(&reader->trace);
	build_strings_clear(&reader->strings);
}

/** Add to what is not yet taken, at least as much again. False if there is no more. */
static bool refill(struct pass *pass)
{
	struct buffer *text = &pass->reader->text;
	size_t held = (size_t)(pass->end - pass->p), wanted = GREATER(held, pass->reader->window);
	if (held > CHROME_EVENT_MAX)
		pass->excess = "one value is larger than 64 MiB";
	if (pass->ended || pass->excess)
		return false;
	if (held)
		memmove(text->data, pass->p, held);
	must(lvr_buffer_reserve(text, held + wanted + CHROME_PADDING));
	size_t got = input_read(&pass->input, text->data + held, wanted);
	memset(text->data + held + got, 0, CHROME_PADDING);
	pass->p = text->data;
	pass->end = text->data + held + got;
	pass->ended = got < wanted;
	return got > 0;
}

/** The next character that is not a space, or NUL. */
static char peek(struct pass *pass)
{
	do
		pass->p = json_skip_space(pass->p);
	while (pass->p == pass->end && refill(pass));
	return *pass->p;
}

/** Valid until the window is next refilled. Empty if there is no whole value. */
static struct str take_value(struct pass *pass)
{
	peek(pass);
	const char *after;
	enum json_status status;
	do
		after = pass->p;
	while ((status = json_skip_value(&after, pass->end)) == JSON_INCOMPLETE && refill(pass));
	struct str value = { pass->p, status == JSON_OK ? (size_t)(after - pass->p) : 0 };
	pass->p += value.size;
	return value;
}

static uint32_t thread_of(struct pass *pass, const struct parsed_event *event)
{
	struct thread_key key = { event->pid, event->tid,
				  event->flags & (PARSED_PID_TEXT | PARSED_TID_TEXT) };
	if (memcmp(&key, &pass->last_key, sizeof(key)) != 0) {
		pass->last_key = key;
		pass->last_thread = build_strings_add(&pass->reader->threads, STR_OF(key));
	}
	return pass->last_thread;
}

static struct build_meaning meaning_of(struct pass *pass, uint32_t name)
{
	size_t slot = name % KNOWN_NAMES;
	if (pass->known[slot].name != name) {
		pass->known[slot].name = name;
		pass->known[slot].meaning =
			build_meaning_of(build_string(&pass->reader->trace, name));
	}
	return pass->known[slot].meaning;
}

static void close_pair(struct pass *pass, const struct parsed_event *event)
{
	uint32_t thread = thread_of(pass, event);
	// clang's end follows its beginning at once, so there is no call to look far.
	for (size_t i = pass->open.count; i-- > 0 && pass->open.count - i < 1000;) {
		struct open_event open = pass->open.items[i];
		if (open.thread != thread || open.id != event->id ||
		    (event->name && open.name != event->name))
			continue;
		VECTOR_PUSH(&pass->reader->trace.events,
			    (struct build_event){ open.start, event->ts / 1000, open.name,
						  open.detail, thread, meaning_of(pass, open.name),
						  false });
		memmove(&pass->open.items[i], &pass->open.items[i + 1],
			(--pass->open.count - i) * sizeof(open));
		return;
	}
}

static void take_event(struct pass *pass, const struct parsed_event *event)
{
	struct build_trace *trace = &pass->reader->trace;
	int64_t start = event->ts / 1000, duration = event->dur / 1000;
	pass->renamed |= event->flags & PARSED_RENAMED;
	pass->repaired |= event->flags & PARSED_REPAIRED;
	pass->timeless +=
		event->phase == 'X' && event->name && ~event->flags & (PARSED_TS | PARSED_DUR);
	if (!(event->flags & PARSED_TS))
		return;

	if (event->phase == 'X' && event->name && event->flags & PARSED_DUR) {
		if (event->flags & PARSED_SUM)
			VECTOR_PUSH(&trace->sums,
				    (struct build_sum){ event->name, event->args_size, duration });
		else
			VECTOR_PUSH(&trace->events,
				    (struct build_event){ start, start + duration, event->name,
							  event->args, thread_of(pass, event),
							  meaning_of(pass, event->name),
							  event->flags & PARSED_ARGS_NAME });
	} else if (event->phase == 'b' && event->name &&
		   (!trace->sources.count || meaning_of(pass, event->name).from_clang)) {
		VECTOR_PUSH(&pass->open, (struct open_event){ event->name, event->id, event->args,
							      thread_of(pass, event), start });
	} else if (event->phase == 'e') {
		close_pair(pass, event);
	}
}

/** Skip to what looks like the next event. False if nothing does. */
static bool recover(struct pass *pass)
{
	pass->malformed++;
	for (;;) {
		const char *next = find_likely_event(pass->p, pass->end);
		if (next) {
			pass->p = next;
			return true;
		}
		// The window may end between an event's comma and its first key.
		if (pass->end - pass->p > 64)
			pass->p = pass->end - 64;
		if (!refill(pass))
			return false;
	}
}

/** From just inside the array. False unless its end is found. */
static bool read_events(struct pass *pass)
{
	struct parser *parser = &pass->reader->parser;
	for (;;) {
		struct parse_stop stop = parser_run(parser, pass->p, pass->end);
		for (size_t i = 0; i < parser->events.count; i++)
			take_event(pass, &parser->events.items[i]);
		pass->p = stop.start;

		if (stop.reason == PARSE_OTHER && *pass->p == ']') {
			pass->p++;
			return true;
		}
		if (stop.reason == PARSE_TOO_DEEP || stop.reason == PARSE_TOO_LONG) {
			pass->excess = stop.reason == PARSE_TOO_DEEP ?
					       "an event is more than 1,000 levels deep" :
					       "a name is longer than 4 MiB";
			return false;
		}
		if (!(stop.reason == PARSE_END || stop.reason == PARSE_INCOMPLETE ? refill(pass) :
										    recover(pass)))
			return false;
	}
}

static void read_sources(struct pass *pass, struct str other_data)
{
	const char *p = other_data.data;
	struct json_member member, file;
	while (*other_data.data == '{' && json_next_member(&p, pass->end, &member) && member.key) {
		if (strncmp(member.key, "\"inputFiles\"", 12) != 0 || *member.value != '[')
			continue;
		for (const char *q = member.value;
		     json_next_member(&q, pass->end, &file) && *file.value == '"';) {
			size_t size = (size_t)(file.value_end - file.value) - 2;
			char *source = allocate(size + 1, 1);
			source[json_unescape(file.value + 1, size, source, &pass->repaired)] = '\0';
			VECTOR_PUSH(&pass->reader->trace.sources, source);
		}
	}
}

/** From just inside the outer object. */
static void read_members(struct pass *pass)
{
	for (char next; (next = peek(pass)) == '"' || next == ',';) {
		if (next == ',') {
			pass->p++;
			continue;
		}
		struct str key = take_value(pass);
		bool events = str_equal(key, STR("\"traceEvents\"")),
		     other_data = str_equal(key, STR("\"otherData\""));
		if (!key.size || peek(pass) != ':')
			return;
		pass->p++;
		if (events && peek(pass) == '[') {
			pass->p++;
			pass->has_events = true;
			pass->closed = read_events(pass);
			if (!pass->closed)
				return;
			continue;
		}
		struct str value = take_value(pass);
		if (!value.size)
			return;
		if (other_data)
			read_sources(pass, value);
	}
}

static char *describe_damage(const struct pass *pass)
{
	const char *name = pass->input.name;
	size_t count = pass->reader->trace.events.count;
	if (pass->input.damage || !pass->closed)
		return format("%s: %s; salvaged %s event%s", name,
			      pass->input.damage ? pass->input.damage :
						   "cut short, as when a compile fails",
			      show_count((int64_t)count).text, plural(count));
	if (pass->malformed)
		return format("%s: malformed in %s place%s; salvaged %s event%s", name,
			      show_count((int64_t)pass->malformed).text, plural(pass->malformed),
			      show_count((int64_t)count).text, plural(count));
	if (pass->timeless)
		return format("%s: skipped %s event%s with no number for ts or dur", name,
			      show_count((int64_t)pass->timeless).text, plural(pass->timeless));
	if (pass->repaired)
		return format("%s: has backslashes that are not escaped; read them as they stand",
			      name);
	return NULL;
}

struct error *build_reader_read(struct build_reader *reader, int fd, const char *name,
				char **ret_warning)
{
	struct pass pass = { .reader = reader, .last_key.flags = -1 };
	pass.p = pass.end = "";
	build_strings_clear(&reader->threads);
	input_init(&pass.input, fd, name);
	while (peek(&pass) && strchr("\xef\xbb\xbf", *pass.p))
		pass.p++;
	bool empty = pass.p == pass.end;
	if (*pass.p == '{') {
		pass.p++;
		read_members(&pass);
	}

	struct error *err = input_take_error(&pass.input);
	bool is_trace = pass.has_events || reader->trace.sources.count;
	if (!err && (!is_trace || pass.renamed))
		err = error_create(ERROR_NOT_A_TRACE, "%s: not a compiler's trace", name);
	if (!err && pass.excess)
		err = error_failed("%s: %s; see 'lever help limits'", name, pass.excess);
	*ret_warning = !err  ? describe_damage(&pass) :
		       empty ? format("%s: is empty, as when a compile is killed", name) :
			       NULL;
	reader->trace.incomplete = !pass.closed || pass.malformed || pass.input.damage;
	build_trace_finish(&reader->trace);
	free(pass.open.items);
	input_deinit(&pass.input);
	return err;
}
