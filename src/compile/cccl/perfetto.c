#include "compile/cccl/perfetto.h"

#include "compile/file.h"
#include "util/json.h"

static const char *const renamed[] = {
	"Code Generation Function",
	"CodeGen Function",
	"ExecuteCompiler",
	"Frontend",
	"Instantiating Template Class",
	"Instantiating Template Function",
	"InstantiateClass",
	"InstantiateFunction",
	"OptFunction",
	"ParseClass",
	"PerformPendingInstantiations",
	"Processing Header File",
	"RunPass",
	"Scanning Function Body",
	"Source",
};

struct copy {
	const struct build_copy_options *options;
	struct json_writer json;
	const char *end;
	struct buffer scratch;
	VECTOR(struct json_member) members; // Of the event at hand.
	struct strings open; // The new names of the "b" events that await their "e".
};

/** Of a string with its quotes. Valid until the next call. */
static struct str decode(struct copy *copy, const char *from, const char *to)
{
	size_t size = (size_t)(to - from) - 2;
	bool repaired;
	must(lvr_buffer_reserve(&copy->scratch, size + 1));
	size = json_unescape(from + 1, size, copy->scratch.data, &repaired);
	copy->scratch.data[size] = '\0';
	return (struct str){ copy->scratch.data, size };
}

/** Of well-formed JSON, or the start of some. */
static void put_tokens(struct copy *copy, const char *p, const char *end)
{
	while ((p = json_copy_punctuation(&copy->json, p, end)) < end) {
		const char *token = p;
		json_skip_value(&p, copy->end);
		size_t size = (size_t)(p - token);
		if (*token == '"')
			json_put_str(&copy->json, NULL, decode(copy, token, p));
		else if (json_is_standard_word(token, p) &&
			 (*token > '9' || strspn(token, "-0123456789") == size))
			json_put_raw(&copy->json, NULL, (struct str){ token, size });
		else
			build_put_json_real(&copy->json, strtod(token, NULL));
	}
}

static bool is_named(const struct json_member *member, const char *quoted)
{
	return str_equal((struct str){ member->key, (size_t)(member->key_end - member->key) },
			 str_from(quoted));
}

static struct str without_prefix(struct str text)
{
	// How much of each to drop. One of the first three may go, and then one of the others.
	static const struct {
		const char *prefix;
		size_t dropped;
	} prefixes[] = { { "libcudacxx/include/", 19 },
			 { "cudax/include/", 14 },
			 { "c/parallel/include/", 19 },
			 { "cub/cub/", 4 },
			 { "thrust/thrust/", 7 } };
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (strncmp(text.data, prefixes[i].prefix, strlen(prefixes[i].prefix)) != 0)
			continue;
		text = (struct str){ text.data + prefixes[i].dropped,
				     text.size - prefixes[i].dropped };
		i = i < 3 ? 2 : ARRAY_SIZE(prefixes);
	}
	return text;
}

static char *new_name(struct copy *copy, const char *name, const struct json_member *detail)
{
	struct str text = without_prefix(build_namer_relative(
		copy->options->namer, decode(copy, detail->value, detail->value_end)));
	size_t limit = copy->options->max_detail, characters = 0, kept = 0;
	for (size_t i = 0; i < text.size && characters <= limit; i++) {
		if ((text.data[i] & 0xc0) != 0x80 && ++characters == limit)
			kept = i;
	}
	bool cut = limit && characters > limit;
	return format("%s: %.*s%s", name, (int)(cut ? kept : text.size), text.data,
		      cut ? "..." : "");
}

/** What an event says of itself. */
struct outline {
	const char *name; // From `renamed`, or NULL.
	char phase;
	struct json_member detail;
	bool has_original;
};

static struct outline outline_event(struct copy *copy, const char *p)
{
	struct outline outline = { 0 };
	struct json_member member, arg;
	copy->members.count = 0;
	while (json_next_member(&p, copy->end, &member)) {
		VECTOR_PUSH(&copy->members, member);
		if (is_named(&member, "\"name\"") && *member.value == '"') {
			struct str name = decode(copy, member.value, member.value_end);
			for (size_t i = 0; i < ARRAY_SIZE(renamed); i++) {
				if (str_equal(name, str_from(renamed[i])))
					outline.name = renamed[i];
			}
		} else if (is_named(&member, "\"ph\"")) {
			outline.phase = member.value[1];
		}
		for (const char *q = member.value; is_named(&member, "\"args\"") &&
						   *member.value == '{' &&
						   json_next_member(&q, copy->end, &arg);) {
			if (is_named(&arg, "\"detail\"") && *arg.value == '"' &&
			    arg.value_end - arg.value > 2)
				outline.detail = arg;
			outline.has_original |= is_named(&arg, "\"original_name\"");
		}
	}
	return outline;
}

static void put_event(struct copy *copy, const char *p, const char *end)
{
	struct outline outline = *p == '{' ? outline_event(copy, p) : (struct outline){ 0 };
	AUTO_FREE char *name = outline.name && outline.detail.key ?
				       new_name(copy, outline.name, &outline.detail) :
				       NULL;
	// A viewer pairs the two ends by their name.
	if (outline.name && outline.phase == 'b') {
		strings_add(&copy->open, "%s", name ? name : outline.name);
	} else if (outline.name && outline.phase == 'e' && copy->open.count) {
		free(name);
		name = copy->open.items[--copy->open.count];
	}
	if (!name) {
		put_tokens(copy, p, end);
		return;
	}
	json_open(&copy->json, NULL, '{');
	for (size_t i = 0; i < copy->members.count; i++) {
		const struct json_member *member = &copy->members.items[i];
		put_tokens(copy, member->key, member->value);
		if (is_named(member, "\"name\"")) {
			json_put_str(&copy->json, NULL, str_from(name));
		} else if (outline.detail.key > member->value &&
			   outline.detail.key < member->value_end && !outline.has_original) {
			put_tokens(copy, member->value, member->value_end - 1);
			json_put_str(&copy->json, "original_name", str_from(outline.name));
			json_close(&copy->json, '}');
		} else {
			put_tokens(copy, member->value, member->value_end);
		}
	}
	json_close(&copy->json, '}');
}

/** From just inside the array. Returns what follows it, or NULL if it has no end. */
static const char *put_events(struct copy *copy, const char *p)
{
	while (p && *(p += strspn(p, ", \t\r\n")) != ']') {
		const char *start = p;
		if (json_skip_value(&p, copy->end) != JSON_OK) {
			p = p < copy->end ? strstr(GREATER(p, start + 1), ",{\"") : NULL;
			continue;
		}
		put_event(copy, start, p);
	}
	return p ? p + 1 : NULL;
}

void build_copy_trace(struct str text, const struct build_copy_options *options, struct out *out)
{
	struct copy copy = { .options = options,
			     .json = { .out = out, .ascii = true },
			     .end = text.data + text.size };
	const char *p = strchr(text.data, '{');
	json_open(&copy.json, NULL, '{');
	for (char before = '{'; p && *(p = json_skip_space(p)) == before; before = ',') {
		struct json_member member = { .key = json_skip_space(p + 1) };
		p = member.key;
		if (*p != '"' || json_skip_value(&p, copy.end) != JSON_OK ||
		    *json_skip_space(p) != ':')
			break;
		member.key_end = p;
		p = member.value = json_skip_space(json_skip_space(p) + 1);
		bool events = is_named(&member, "\"traceEvents\"") && *p == '[';
		if (!events && json_skip_value(&p, copy.end) != JSON_OK)
			break;
		put_tokens(&copy, member.key, p);
		if (events) {
			json_open(&copy.json, NULL, '[');
			p = put_events(&copy, p + 1);
			json_close(&copy.json, ']');
		}
	}
	json_close(&copy.json, '}');
	lvr_buffer_deinit(&copy.scratch);
	free(copy.members.items);
	strings_deinit(&copy.open);
}
