#include "import/chrome_parse.h"

#include "trace/nomalloc/event.h"
#include "util/number.h"

// A parser's strings are only a cache of the trace's, so it starts afresh when it has this many.
#define CACHED_STRINGS (1u << 16)
#define CACHED_BYTES (4u << 20)
#define SHORT_ARGS 64

enum key {
	KEY_OTHER,
	KEY_PH,
	KEY_TS,
	KEY_DUR,
	KEY_PID,
	KEY_TID,
	KEY_NAME,
	KEY_CAT,
	KEY_ARGS,
	KEY_ID,
	KEY_ID2,
	KEY_SCOPE,
	KEY_BP,
	KEY_BIND_ID,
	KEY_FLOW_IN,
	KEY_FLOW_OUT,
	KEY_EVENTS,
	KEY_FRAME,
	KEYS,
};

static const char *const key_names[KEYS] = {
	"",   "ph",  "ts",    "dur", "pid",	"tid",	   "name",     "cat",	      "args",
	"id", "id2", "scope", "bp",  "bind_id", "flow_in", "flow_out", "traceEvents", "sf",
};

/** One object being parsed. */
struct object {
	struct parser *parser;
	const char *end;
	struct parsed_event *event;
	struct str args;
	uint32_t frame;
	struct parse_stop stop;
};

static void forget_strings(struct parser *parser)
{
	lvr_intern_deinit(&parser->strings);
	parser->global.size = 0;
	memset(parser->short_strings, 0, sizeof(parser->short_strings));
	must(lvr_intern_add(&parser->strings, STR("")) == 0);
}

void parser_init(struct parser *parser, bool keep_args)
{
	*parser = (struct parser){ .keep_args = keep_args };
	forget_strings(parser);
	memory_out_init(&parser->args);
}

void parser_deinit(struct parser *parser)
{
	free(parser->events.items);
	memory_out_deinit(&parser->args);
	lvr_buffer_deinit(&parser->global);
	lvr_buffer_deinit(&parser->scratch);
	lvr_intern_deinit(&parser->strings);
}

/** The parsing functions return where they got to, or NULL from here. */
__attribute__((cold)) static const char *fail(struct object *object, enum parse_reason reason,
					      const char *at)
{
	object->stop.reason =
		at >= object->end && reason == PARSE_MALFORMED ? PARSE_INCOMPLETE : reason;
	object->stop.at = at;
	return NULL;
}

static const char *skip(struct object *object, const char *p)
{
	enum json_status status = json_skip_value(&p, object->end);
	if (LIKELY(status == JSON_OK))
		return p;
	return fail(object, status == JSON_TOO_DEEP ? PARSE_TOO_DEEP : PARSE_MALFORMED, p);
}

/** Valid until the next call. */
static struct str unescape(struct object *object, struct str raw)
{
	struct buffer *scratch = &object->parser->scratch;
	bool repaired = false;
	must(lvr_buffer_reserve(scratch, raw.size + CHROME_PADDING));
	size_t size = json_unescape(raw.data, raw.size, scratch->data, &repaired);
	object->event->flags |= repaired ? PARSED_REPAIRED : 0;
	return (struct str){ scratch->data, size };
}

/** A string's meaning, or any other value as it is written; null is empty. */
static ALWAYS_INLINE const char *parse_text(struct object *object, const char *p, struct str *ret)
{
	if (UNLIKELY(*p != '"')) {
		const char *after = skip(object, p);
		*ret = (struct str){ p, after ? (size_t)(after - p) : 0 };
		ret->size = str_equal(*ret, STR("null")) ? 0 : ret->size;
		return after;
	}
	bool escaped = false;
	const char *close = json_string_end(p + 1, object->end, &escaped);
	if (UNLIKELY(close == object->end))
		return fail(object, PARSE_MALFORMED, close);
	*ret = (struct str){ p + 1, (size_t)(close - p - 1) };
	if (UNLIKELY(escaped))
		*ret = unescape(object, *ret);
	return close + 1;
}

/** `text` is followed by padding. Most names are short, and are found without a loop. */
static inline uint32_t number_of(struct parser *parser, struct str text)
{
	static const uint8_t mask[32] = { 255, 255, 255, 255, 255, 255, 255, 255,
					  255, 255, 255, 255, 255, 255, 255, 255 };
	uint64_t words[2], masks[2];
	if (parser->for_compiler)
		return build_strings_add(parser->for_compiler, text);
	if (text.size >= sizeof(words))
		return intern_number(&parser->strings, text);
	memcpy(words, text.data, sizeof(words));
	memcpy(masks, mask + sizeof(words) - text.size, sizeof(masks));
	uint64_t low = words[0] & masks[0],
		 high = (words[1] & masks[1]) | (uint64_t)text.size << 56;

	uint64_t hash = (low * 0x9e3779b97f4a7c15ull + high) * 0xbf58476d1ce4e5b9ull;
	struct short_string *known =
		&parser->short_strings[hash / (UINT64_MAX / SHORT_STRINGS + 1)];
	if (UNLIKELY(known->words[0] != low || known->words[1] != high))
		*known = (struct short_string){ { low, high },
						intern_number(&parser->strings, text) };
	return known->id;
}

static const char *parse_name(struct object *object, const char *p, uint32_t *ret)
{
	struct str text = STR("");
	const char *after = parse_text(object, p, &text);
	if (UNLIKELY(after && text.size > CHROME_NAME_MAX))
		return fail(object, PARSE_TOO_LONG, p);
	if (after)
		*ret = number_of(object->parser, text);
	return after;
}

static inline const char *parse_digits(const char *p, uint64_t *value)
{
	for (unsigned digit; (digit = (unsigned char)*p - (unsigned)'0') < 10; p++)
		*value = *value * 10 + digit;
	return p;
}

static inline bool ends_number(char c)
{
	return c == ',' || c == '}' || json_is_space(c);
}

/** A number, in quotes or not, times 10 to the `scale`. */
static const char *parse_decimal(struct object *object, const char *p, int scale, int64_t *ret,
				 bool *ret_valid, bool *ret_rounded)
{
	const char *after = skip(object, p);
	bool quoted = *p == '"';
	*ret_valid = after && json_decimal(p + quoted, after - quoted, scale, ret, ret_rounded);
	return after;
}

static ALWAYS_INLINE const char *parse_time(struct object *object, const char *p,
					    enum parsed_flag flag, int64_t *ret)
{
	static const uint64_t scales[] = { 1000, 100, 10, 1 };
	struct parsed_event *event = object->event;
	uint64_t value = 0;
	const char *point = parse_digits(p, &value), *after = point;
	size_t decimals = 0;
	if (*point == '.') {
		after = parse_digits(point + 1, &value);
		decimals = (size_t)(after - point - 1);
	}
	// Sixteen digits of microseconds fit 64 bits unsigned.
	if (LIKELY((size_t)(point - p - 1) < 16 && decimals <= 3 && ends_number(*after) &&
		   (value *= scales[decimals]) <= TIME_MAX)) {
		*ret = (int64_t)value;
		event->flags |= flag;
		return after;
	}

	bool valid, rounded = false;
	after = parse_decimal(object, p, 3, ret, &valid, &rounded);
	event->flags &= ~flag;
	if (valid && *ret >= -TIME_MAX && *ret <= TIME_MAX)
		event->flags |= flag | (rounded ? PARSED_ROUNDED : 0);
	// Rounding to nanoseconds first could carry into the microseconds.
	if (event->flags & flag && rounded && object->parser->for_compiler)
		*ret = (int64_t)strtod(p + (*p == '"'), NULL) * 1000;
	return after;
}

/** An id is opaque. It is kept as a number if it is one, so that "7" and 7 are the same. */
static ALWAYS_INLINE const char *parse_id(struct object *object, const char *p,
					  enum parsed_flag text_flag, int64_t *ret)
{
	uint64_t value = 0;
	const char *after = parse_digits(p, &value);
	object->event->flags &= ~text_flag;
	if (LIKELY((size_t)(after - p - 1) < 18 && ends_number(*after))) {
		*ret = (int64_t)value;
		return after;
	}

	// In quotes, "007" and "7e0" are names of their own.
	const char *digits = p + 1 + (p[1] == '-');
	bool plain = *p != '"' ||
		     (*parse_digits(digits, &value) == '"' && (*digits != '0' || digits[1] == '"'));
	bool valid, rounded = false;
	after = parse_decimal(object, p, 0, ret, &valid, &rounded);
	if (!after || (valid && plain && !rounded))
		return after;
	uint32_t text = 0;
	after = parse_name(object, p, &text);
	*ret = text;
	object->event->flags |= text ? text_flag : 0;
	return after;
}

static const char *parse_id2(struct object *object, const char *p)
{
	const char *after = skip(object, p);
	struct json_member member;
	if (after && *p == '{' && json_next_member(&p, object->end, &member)) {
		object->event->flags |= member.key[1] == 'l' ? PARSED_LOCAL_ID : 0;
		return parse_name(object, member.value, &object->event->id) ? after : NULL;
	}
	return after;
}

static const char *parse_switch(struct object *object, const char *p, struct str on,
				enum parsed_flag flag)
{
	struct str text = STR("");
	p = parse_text(object, p, &text);
	if (p && (str_equal(text, on) || str_equal(text, STR("1"))))
		object->event->flags |= flag;
	return p;
}

static inline const char *parse_phase(struct object *object, const char *p)
{
	if (LIKELY(p[0] == '"' && p[2] == '"' && p[1] > '"' && p[1] != '\\')) {
		object->event->phase = p[1];
		return p + 3;
	}
	struct str text = STR("");
	p = parse_text(object, p, &text);
	object->event->phase = (char)(p && text.size == 1 && text.data[0] ? text.data[0] : '?');
	if (p && !text.size && p[-1] != '"' && object->parser->for_compiler)
		object->event->phase = 'X';
	return p;
}

/** What compilers put in args. Nearly always that is a detail and no more, which is read once. */
static const char *parse_compiler_args(struct object *object, const char *p)
{
	struct parsed_event *event = object->event;
	const char *after;
	if (LIKELY(memcmp(p, "{\"detail\":\"", 11) == 0)) {
		after = parse_name(object, p + 10, &event->args);
		if (!after || *after == '}')
			return after ? after + 1 : NULL;
	}
	after = skip(object, p);
	struct json_member member;
	for (bool is_object = after && *p == '{';
	     is_object && json_next_member(&p, object->end, &member) && member.key;) {
		struct str key = { member.key, (size_t)(member.key_end - member.key) };
		bool detail = str_equal(key, STR("\"detail\""));
		if (detail || (!event->args && str_equal(key, STR("\"name\"")))) {
			event->flags &= ~PARSED_ARGS_NAME;
			event->flags |= detail ? 0 : PARSED_ARGS_NAME;
			if (!parse_name(object, member.value, &event->args))
				return NULL;
		} else if (str_equal(key, STR("\"count\""))) {
			event->args_size = (uint32_t)strtoul(member.value, NULL, 10);
		} else if (str_equal(key, STR("\"avg ms\""))) {
			event->flags |= PARSED_SUM;
		} else if (str_equal(key, STR("\"original_name\""))) {
			event->flags |= PARSED_RENAMED;
		}
	}
	return after;
}

static inline const char *parse_value(struct object *object, enum key key, const char *p)
{
	struct parsed_event *event = object->event;
	const char *after;

	switch (key) {
	case KEY_PH:
		return parse_phase(object, p);
	case KEY_TS:
		return parse_time(object, p, PARSED_TS, &event->ts);
	case KEY_DUR:
		return parse_time(object, p, PARSED_DUR, &event->dur);
	case KEY_PID:
		return parse_id(object, p, PARSED_PID_TEXT, &event->pid);
	case KEY_TID:
		return parse_id(object, p, PARSED_TID_TEXT, &event->tid);
	case KEY_NAME:
		return parse_name(object, p, &event->name);
	case KEY_CAT:
		return parse_name(object, p, &event->category);
	case KEY_ID:
		return parse_name(object, p, &event->id);
	case KEY_SCOPE:
		return parse_name(object, p, &event->scope);
	case KEY_BIND_ID:
		return parse_name(object, p, &event->bind_id);
	case KEY_FRAME:
		return parse_name(object, p, &object->frame);
	case KEY_ID2:
		return parse_id2(object, p);
	case KEY_BP:
		return parse_switch(object, p, STR("e"), PARSED_BIND_ENCLOSING);
	case KEY_FLOW_IN:
		return parse_switch(object, p, STR("true"), PARSED_FLOW_IN);
	case KEY_FLOW_OUT:
		return parse_switch(object, p, STR("true"), PARSED_FLOW_OUT);
	case KEY_ARGS:
		if (object->parser->for_compiler)
			return parse_compiler_args(object, p);
		after = skip(object, p);
		object->args = (struct str){ p, after ? (size_t)(after - p) : 0 };
		return after;
	case KEY_EVENTS:
		return *p == '[' ? fail(object, PARSE_WRAPPER, p + 1) : skip(object, p);
	default:
		return skip(object, p);
	}
}

__attribute__((noinline)) static const char *parse_rare_key(struct object *object, const char *p,
							    enum key *ret)
{
	struct str text = STR("");
	p = *p == '"' ? parse_text(object, p, &text) : fail(object, PARSE_MALFORMED, p);
	if (!p)
		return NULL;
	for (*ret = KEYS - 1; *ret > KEY_OTHER; --*ret) {
		if (text.size && text.data[0] == key_names[*ret][0] &&
		    str_equal(text, str_from(key_names[*ret])))
			break;
	}
	p = json_skip_space(p);
	return *p == ':' ? p + 1 : fail(object, PARSE_MALFORMED, p);
}

/** A key and its colon. The usual ones are each known by one load and one comparison. */
static inline const char *parse_key(struct object *object, const char *p, enum key *ret)
{
#define IS(literal, key)                                                \
	do {                                                            \
		static const union {                                    \
			char text[9];                                   \
			uint64_t word;                                  \
		} wanted = { "\"" literal "\":" };                      \
		const size_t size = sizeof(literal) + 2;                \
		if ((word & ~0ull >> (64 - 8 * size)) == wanted.word) { \
			*ret = key;                                     \
			return p + size;                                \
		}                                                       \
	} while (0)

	uint64_t word;
	memcpy(&word, p, sizeof(word));
	IS("ph", KEY_PH);
	IS("ts", KEY_TS);
	IS("dur", KEY_DUR);
	IS("pid", KEY_PID);
	IS("tid", KEY_TID);
	IS("name", KEY_NAME);
	IS("cat", KEY_CAT);
	IS("args", KEY_ARGS);
#undef IS
	enum key key = KEY_OTHER;
	p = parse_rare_key(object, p, &key);
	*ret = key;
	return p;
}

static void copy_json(struct object *object, struct json_writer *json, const char *p,
		      const char *end)
{
	while ((p = json_copy_punctuation(json, p, end)) < end) {
		struct str text = STR("");
		const char *token = p;
		p = parse_text(object, p, &text);
		if (*token != '"' && json_is_standard_word(token, p))
			json_put_raw(json, NULL, (struct str){ token, (size_t)(p - token) });
		else
			json_put_str(json, NULL, text);
	}
}

void parser_copy_json(struct parser *parser, struct json_writer *json, const char *p,
		      const char *end)
{
	struct object object = { .parser = parser,
				 .end = end + 1,
				 .event = &(struct parsed_event){ 0 } };
	copy_json(&object, json, p, end);
}

/** Copy the event's args as standard JSON, without spaces. They are known to be well formed. */
static void keep_args(struct object *object)
{
	struct parser *parser = object->parser;
	struct json_writer json = { .out = &parser->args.out };
	const char *p = object->args.data, *end = p + object->args.size;
	size_t start = parser->args.bytes.size;

	// Only an object will do; an array or a bare value is given a key.
	bool wrapped = *p != '{';
	if (wrapped) {
		json_open(&json, NULL, '{');
		lvr_json_key(&json, STR("args"));
	}
	copy_json(object, &json, p, end);
	if (wrapped)
		json_close(&json, '}');
	out_char(json.out, '\0');
	lvr_out_flush(json.out);
	object->event->args = (uint32_t)start;
	object->event->args_size = (uint32_t)(parser->args.bytes.size - start - 1);
}

static inline bool wants_args(const struct object *object)
{
	char phase = object->event->phase;
	if (object->args.size <= 2 || str_equal(object->args, STR("null")))
		return false;
	return object->parser->keep_args || phase == 'M' || phase == 'C' || phase == 'P' ||
	       object->event->flags & PARSED_PROFILE ||
	       ((phase == 'E' || phase == 'e') && object->args.size <= SHORT_ARGS);
}

static void note_profile(struct object *object)
{
	struct parsed_event *event = object->event;
	if (event->phase == 'P' && object->frame) {
		event->flags |= PARSED_FRAME;
		event->frame = object->frame;
	}
	if (object->args.size && head_has(object->args, STR("\"cpuProfile\"")))
		event->flags |= PARSED_PROFILE;
}

/** `p` is at the opening brace. */
static inline const char *parse_object(struct object *object, const char *p)
{
	*object->event = (struct parsed_event){ 0 };
	object->args.size = 0;
	object->frame = 0;
	for (p = json_skip_space(p + 1); *p != '}';) {
		enum key key;
		p = parse_key(object, p, &key);
		if (LIKELY(p))
			p = parse_value(object, key, json_skip_space(p));
		if (UNLIKELY(!p))
			return NULL;
		if (*p != ',')
			p = json_skip_space(p);
		if (*p == ',')
			p = json_skip_space(p + 1);
		else if (UNLIKELY(*p != '}'))
			return fail(object, PARSE_MALFORMED, p);
	}
	if (UNLIKELY(!object->event->phase)) {
		if (!object->parser->for_compiler)
			return fail(object, PARSE_STRANGER, p + 1);
		object->event->phase = 'X';
	}
	if (UNLIKELY(object->event->phase == 'P' || object->event->phase == 'I'))
		note_profile(object);
	if (object->args.data && wants_args(object))
		keep_args(object);
	return p + 1;
}

void parser_clear(struct parser *parser)
{
	if (intern_count(&parser->strings) > CACHED_STRINGS ||
	    parser->strings.bytes.size > CACHED_BYTES)
		forget_strings(parser);
	parser->events.count = 0;
	parser->args.bytes.size = 0;
}

struct parse_stop parser_run(struct parser *parser, const char *p, const char *end)
{
	parser_clear(parser);
	for (struct object object = { .parser = parser, .end = end };; parser->events.count++) {
		while (*p != '{') {
			// NULs fill a file that was sized ahead of its writer.
			if (p == end || !(*p == ',' || !*p || json_is_space(*p)))
				return (struct parse_stop){ p == end ? PARSE_END : PARSE_OTHER, p,
							    p };
			p++;
		}
		VECTOR_RESERVE(&parser->events, parser->events.count + 1);
		object.event = &parser->events.items[parser->events.count];
		object.stop.start = p;
		p = parse_object(&object, p);
		if (UNLIKELY(!p))
			return object.stop;
	}
}

const char *find_likely_event(const char *p, const char *end)
{
	for (const char *brace = p;
	     brace < end && (brace = memchr(brace + 1, '{', (size_t)(end - brace)));) {
		const char *before = brace - 1;
		bool new_line = false;
		for (; before > p && (json_is_space(*before) || !*before); before--)
			new_line |= *before == '\n';
		new_line |= *before == '\n';
		if ((*before == ',' || *before == '}' || (new_line && *before != ':')) &&
		    *json_skip_space(brace + 1) == '"')
			return brace;
	}
	return NULL;
}
