#include "import/chrome_text.h"

#include "import/chrome_profiles.h"
#include "trace/nomalloc/event.h"
#include "util/units.h"

// After this many things that are no event, and none that is, it is some other JSON.
#define PATIENCE 100
#define RESYNC_LOOKBEHIND 1024
#define RESCANS_MAX 4
#define BASE_TEXT_MAX 64

static uint64_t offset_of(const struct reading *reading, const char *p)
{
	return reading->carry_offset + (uint64_t)(p - reading->carry.data);
}

static const char *offset_note(const struct reading *reading)
{
	return input_is_plain(reading->input) ? "" : " of the decoded text";
}

static struct error *not_a_trace(const struct reading *reading)
{
	const char *name = reading->input->name;
	if (reading->malformed)
		return error_create(
			ERROR_NOT_A_TRACE,
			"%s: no trace events, and malformed or other JSON at byte %llu%s; "
			"see 'lever help formats'",
			name, (unsigned long long)reading->first_malformed, offset_note(reading));
	return error_create(ERROR_NOT_A_TRACE, "%s: %s; see 'lever help formats'", name,
			    reading->cut ?
				    "JSON that is cut off before any whole trace event" :
				    "JSON, but no trace: it has no \"traceEvents\" array, and "
				    "no events with a \"ph\"");
}

static void refuse(struct reading *reading, const char *p, char *what)
{
	reading->error = error_create(
		reading->recognised ? ERROR_FAILED : ERROR_NOT_A_TRACE,
		"%s: %s, at byte %llu%s; see 'lever help limits'", reading->input->name, what,
		(unsigned long long)offset_of(reading, p), offset_note(reading));
	free(what);
}

static void check_limits(struct reading *reading)
{
	char *excess = store_excess(reading->store, reading->options);
	if (excess)
		refuse(reading, reading->carry.data, excess);
}

static void take_events(struct reading *reading, struct parser *parser)
{
	reading->recognised |= parser->events.count > 0;
	chrome_store_events(reading->store, parser);
	check_limits(reading);
}

static void doubt(struct reading *reading)
{
	if (++reading->doubts > PATIENCE && !reading->recognised)
		reading->error = not_a_trace(reading);
}

static void count_malformed(struct reading *reading, const char *at)
{
	if (!reading->malformed++)
		reading->first_malformed = offset_of(reading, at);
}

/** Where to look for the next event: in the damaged one, which may have swallowed it, if
 * affordable. */
static const char *resume_at(struct reading *reading, struct parse_stop stop)
{
	reading->lost = true;
	uint64_t cost = (uint64_t)(stop.at - stop.start);
	if (reading->rescanned + cost > RESCANS_MAX * offset_of(reading, stop.at))
		return stop.at - 1;
	reading->rescanned += cost;
	return stop.start;
}

static const char *give_up_on(struct reading *reading, struct parse_stop stop)
{
	count_malformed(reading, stop.at);
	doubt(reading);
	return resume_at(reading, stop);
}

/** clang and PyTorch say what their times count from, in a key of the object around the events. */
static void look_for_clock_base(struct reading *reading, const char *p, const char *end)
{
	static const struct {
		const char *key;
		int scale;
	} bases[] = { { "\"beginningOfTime\"", 3 }, { "\"baseTimeNanoseconds\"", 0 } };

	for (size_t i = 0; i < ARRAY_SIZE(bases); i++) {
		const char *key = memmem(p, (size_t)(end - p), bases[i].key, strlen(bases[i].key));
		const char *value = key ? json_skip_space(key + strlen(bases[i].key)) : "";
		if (*value != ':')
			continue;
		value = json_skip_space(value + 1);
		int64_t base;
		bool rounded = false;
		const char *after = value + strspn(value, "0123456789");
		if (after <= end && json_decimal(value, after, bases[i].scale, &base, &rounded) &&
		    base <= TIME_MAX)
			reading->store->clock_base = base;
	}
}

static bool is_key_of_samples(const char *p)
{
	return strncmp(p, "\"samples\"", strlen("\"samples\"")) == 0 ||
	       strncmp(p, "\"stackFrames\"", strlen("\"stackFrames\"")) == 0;
}

/** Skip what follows "traceEvents", which may be huge. Returns early to wait for more text. */
static const char *skip_tail(struct reading *reading, const char *p, const char *end, bool final)
{
	for (; p < end && reading->tail_depth; p++) {
		if (reading->tail_in_string) {
			p = simd.find_quote(p, end);
			if (p == end || (*p == '\\' && p + 1 == end))
				return p;
			reading->tail_in_string = *p == '\\';
			p += *p == '\\';
			continue;
		}
		bool key_is_due = reading->tail_depth == 1 && !reading->tail_after_colon;
		if (key_is_due && *p == '{') {
			// The array was closed too soon, or another run was appended.
			count_malformed(reading, p);
			reading->place = PLACE_WRAPPED;
			return p;
		}
		if (key_is_due && *p == '"') {
			if (end - p < BASE_TEXT_MAX && !final)
				return p;
			look_for_clock_base(reading, p, p + LESSER(end - p, BASE_TEXT_MAX));
			if (!reading->kept_tail.size && is_key_of_samples(p))
				return p;
		}
		reading->tail_in_string = *p == '"';
		reading->tail_after_colon =
			*p == ':' || (reading->tail_after_colon && json_is_space(*p));
		reading->tail_depth +=
			(uint64_t)((*p == '{' || *p == '[') - (*p == '}' || *p == ']'));
	}
	if (!reading->tail_depth)
		reading->place = PLACE_TOP;
	return p;
}

static void take_kept_tail(struct reading *reading)
{
	struct buffer *kept = &reading->kept_tail;
	size_t size = kept->size;
	if (!size)
		return;
	must(lvr_buffer_resize(kept, size + CHROME_PADDING));
	frame_samples_add_object(reading->store, (struct str){ kept->data, size });
	reading->store->held_bytes -= size - strlen("{");
	kept->size = 0;
}

/** The same, but from "samples" or "stackFrames" on, keep it to be read once it is whole. */
static const char *take_tail(struct reading *reading, const char *p, const char *end, bool final)
{
	struct buffer *kept = &reading->kept_tail;
	if (!kept->size) {
		p = skip_tail(reading, p, end, final);
		if (reading->place != PLACE_TAIL || reading->tail_in_string ||
		    !is_key_of_samples(p))
			return p;
		must(lvr_buffer_append(kept, "{", 1));
	}
	const char *after = skip_tail(reading, p, end, final);
	must(lvr_buffer_append(kept, p, (size_t)(after - p)));
	reading->store->held_bytes += (size_t)(after - p);
	if (reading->place != PLACE_TAIL)
		take_kept_tail(reading);
	check_limits(reading);
	return after;
}

/** Something other than an object. Returns where to go on, or NULL to wait for more text. */
static const char *take_other(struct reading *reading, struct parse_stop stop, const char *end,
			      bool final)
{
	const char *p = stop.start;
	if (*p == '[') {
		// Within an array, this is a new run that was appended to one that never closed it.
		reading->doubts += reading->place != PLACE_TOP && !reading->recognised;
		reading->place = PLACE_ARRAY;
		return p + 1;
	}
	if (*p == ']' && reading->place != PLACE_TOP) {
		reading->place = reading->place == PLACE_WRAPPED ? PLACE_TAIL : PLACE_TOP;
		reading->tail_depth = 1;
		return p + 1;
	}
	if (*p == '\xef' && end - p < 3 && !final)
		return NULL;
	if (memcmp(p, "\xef\xbb\xbf", 3) == 0)
		return p + 3;
	// DOS ends a text file with Ctrl-Z.
	return *p == '\x1a' ? p + 1 : give_up_on(reading, stop);
}

/** Returns where to go on, or NULL to wait for more text. */
static const char *take_stop(struct reading *reading, struct parse_stop stop, const char *end,
			     bool final)
{
	bool is_object = stop.reason != PARSE_END && stop.reason != PARSE_OTHER;
	if (is_object && (size_t)((stop.reason == PARSE_INCOMPLETE ? end : stop.at) - stop.start) >
				 reading->value_max) {
		refuse(reading, stop.start,
		       format("one value of more than %s", show_bytes(reading->value_max).text));
		return end;
	}

	switch (stop.reason) {
	case PARSE_INCOMPLETE:
		if (!final)
			return NULL;
		reading->cut = true;
		reading->cut_offset = offset_of(reading, stop.start);
		// An unclosed bracket may have swallowed whole events; else this finds none.
		reading->doubts++;
		return resume_at(reading, stop);
	case PARSE_MALFORMED:
		return give_up_on(reading, stop);
	case PARSE_TOO_DEEP:
		refuse(reading, stop.at, format("JSON nested more than %d deep", JSON_DEPTH_MAX));
		return end;
	case PARSE_TOO_LONG:
		refuse(reading, stop.at,
		       format("a name of more than %s", show_bytes(CHROME_NAME_MAX).text));
		return end;
	case PARSE_WRAPPER:
		look_for_clock_base(reading, stop.start, stop.at);
		frame_samples_add_object(
			reading->store, (struct str){ stop.start, (size_t)(stop.at - stop.start) });
		reading->recognised = true;
		reading->place = PLACE_WRAPPED;
		return stop.at;
	case PARSE_STRANGER:
		if (chrome_profiles_add_object(
			    reading->store,
			    (struct str){ stop.start, (size_t)(stop.at - stop.start) })) {
			reading->recognised = true;
			check_limits(reading);
			return stop.at;
		}
		// Some writers end with {}, so that every real event can be followed by a comma.
		if (json_skip_space(stop.start + 1) + 1 != stop.at) {
			reading->store->losses.count[LOSS_NOT_AN_EVENT] += !reading->cut;
			doubt(reading);
		} else if (reading->place == PLACE_TOP) {
			doubt(reading);
		}
		return stop.at;
	case PARSE_OTHER:
		return take_other(reading, stop, end, final);
	default:
		return end;
	}
}

static void digest(struct reading *reading, bool final)
{
	struct buffer *carry = &reading->carry;
	must(lvr_buffer_reserve(carry, carry->size + CHROME_PADDING));
	memset(carry->data + carry->size, 0, CHROME_PADDING);
	const char *p = carry->data, *end = p + carry->size, *next = p;

	while (next && p < end && !reading->error) {
		if (reading->place == PLACE_TAIL) {
			p = take_tail(reading, p, end, final);
			next = reading->place == PLACE_TAIL ? NULL : p;
		} else if (reading->lost) {
			next = find_likely_event(p, end);
			reading->lost = !next;
			p = next ? next : end - LESSER(end - p, RESYNC_LOOKBEHIND);
		} else {
			struct parse_stop stop = parser_run(&reading->parser, p, end);
			take_events(reading, &reading->parser);
			next = reading->error ? end : take_stop(reading, stop, end, final);
			p = next ? next : stop.start;
		}
	}
	reading->carry_offset = offset_of(reading, p);
	carry->size = (size_t)(end - p);
	memmove(carry->data, end - carry->size, carry->size);
	reading->retry_size = carry->size > reading->options->segment ?
				      LESSER(2 * carry->size, reading->value_max + 1) :
				      0;
}

static void feed(struct reading *reading, const char *from, const char *to)
{
	if (reading->error)
		return;
	must(lvr_buffer_append(&reading->carry, from, (size_t)(to - from)));
	if (reading->carry.size >= reading->retry_size)
		digest(reading, false);
}

void reading_take(struct reading *reading, const struct segment *segment, struct parser *parser)
{
	const char *p = segment->text;
	if (segment->guess) {
		feed(reading, p, segment->guess);
		p = segment->guess;
		if (!reading->error && !reading->carry.size && !reading->lost &&
		    reading->place != PLACE_TAIL) {
			reading->carry_offset += (uint64_t)(segment->guess_end - segment->guess);
			take_events(reading, parser);
			p = segment->guess_end;
		}
	}
	feed(reading, p, segment->text + segment->size);
}

/** What there is to say once all the text is through. */
static struct error *conclude(struct reading *reading)
{
	struct store *store = reading->store;
	struct input *input = reading->input;
	bool unclosed =
		!reading->lost && (reading->place == PLACE_WRAPPED || reading->place == PLACE_TAIL);

	bool is_empty = !store->entries && !store->activity.events.size;
	if (is_empty && input->damage)
		return error_create(ERROR_NOT_A_TRACE, "%s: %s; it has no whole event", input->name,
				    input->damage);
	if (!reading->recognised && reading->doubts)
		return not_a_trace(reading);
	if (is_empty && reading->malformed)
		return error_create(ERROR_NOT_A_TRACE,
				    "%s: malformed JSON at byte %llu%s, and no whole event",
				    input->name, (unsigned long long)reading->first_malformed,
				    offset_note(reading));

	bool dropped = store->losses.count[LOSS_BAD_TIME] || store->losses.count[LOSS_BAD_DURATION];
	store->why_empty =
		dropped ?
			"its events have no usable times; ts and dur are microseconds" :
			"the trace has no X, B/E or async events and no samples; lever does not read its systemTraceEvents";
	store->incomplete = input->damage || reading->malformed || reading->cut || unclosed;
	if (input->damage)
		strings_add(&store->warnings, "%s", input->damage);
	if (reading->malformed)
		strings_add(&store->warnings,
			    "malformed JSON at byte %llu%s; skipped %s damaged place%s, and "
			    "kept the events that are whole",
			    (unsigned long long)reading->first_malformed, offset_note(reading),
			    show_count((int64_t)reading->malformed).text,
			    plural(reading->malformed));
	if (reading->cut)
		strings_add(&store->warnings,
			    "cut off within the event at byte %llu%s; showing those that are whole",
			    (unsigned long long)reading->cut_offset, offset_note(reading));
	else if (unclosed)
		strings_add(&store->warnings,
			    "cut off before its closing brace; showing the events that are whole");
	return NULL;
}

void reading_init(struct reading *reading, struct input *input, const struct load_options *options,
		  struct store *store, size_t value_max)
{
	*reading = (struct reading){
		.input = input, .options = options, .store = store, .value_max = value_max
	};
	parser_init(&reading->parser, options->keep_args);
}

struct error *reading_finish(struct reading *reading)
{
	if (!reading->error)
		digest(reading, true);
	take_kept_tail(reading);
	chrome_profiles_finish(reading->store);
	lvr_buffer_deinit(&reading->kept_tail);
	parser_deinit(&reading->parser);
	lvr_buffer_deinit(&reading->carry);
	struct error *err = reading->error ? reading->error : input_take_error(reading->input);
	return err ? err : conclude(reading);
}
