#include "import/chrome_store.h"

#include "import/chrome_profiles.h"
#include "import/json_value.h"
#include "trace/activity/fields.h"
#include "trace/args.h"
#include "trace/nomalloc/event.h"
#include "util/number.h"

#define UNFINISHED_DUR (-1000) // "dur": -1

/** A parsed event on its way in. */
struct arrival {
	struct store *store;
	struct parser *parser;
	const struct parsed_event *event;
	uint32_t track; // Plus 1, if that stands for the thread that its ids name.
};

/** A string of the parser's, in the store. */
static inline uint32_t string_of(const struct arrival *in, uint32_t local)
{
	uint32_t *global = &BUFFER_ITEMS(&in->parser->global, uint32_t)[local];
	if (UNLIKELY(!*global))
		*global = lvr_catalog_add_string(&in->store->catalog,
						 intern_get(&in->parser->strings, local)) +
			  1;
	return *global - 1;
}

static inline struct store_name *name_of(struct store *store, uint32_t string)
{
	if (UNLIKELY(string >= BUFFER_COUNT(&store->names, struct store_name)))
		must(lvr_buffer_resize(&store->names,
				       ((size_t)string + 1) * sizeof(struct store_name)));
	return &BUFFER_ITEMS(&store->names, struct store_name)[string];
}

static inline uint32_t site_named(const struct arrival *in, uint32_t name)
{
	uint32_t category = string_of(in, in->event->category);
	struct store_name *known = name_of(in->store, name);
	if (UNLIKELY(!known->site || known->category != category)) {
		struct site site = { .name = name, .category = category };
		known->category = category;
		known->site = lvr_catalog_add_site(&in->store->catalog, site) + 1;
	}
	return known->site - 1;
}

static inline uint32_t site_of(const struct arrival *in)
{
	return site_named(in, string_of(in, in->event->name));
}

static inline int64_t id_of(const struct arrival *in, int64_t id, enum parsed_flag text_flag)
{
	return in->event->flags & text_flag ? string_of(in, (uint32_t)id) : id;
}

static uint32_t process_of(const struct arrival *in)
{
	return store_process(in->store, id_of(in, in->event->pid, PARSED_PID_TEXT),
			     in->event->flags & PARSED_PID_TEXT);
}

static uint32_t track_for(const struct arrival *in, const struct track_key *key, bool async)
{
	struct store *store = in->store;
	uint32_t id = intern_number(&store->track_keys, STR_OF(*key));
	if (id < store->tracks.count)
		return id;

	bool text = in->event->flags & PARSED_TID_TEXT;
	int64_t tid = id_of(in, in->event->tid, PARSED_TID_TEXT);
	struct track track = {
		.process = process_of(in),
		.tid = text ? 0 : tid,
		.tid_text = text ? (uint32_t)tid : 0,
		.name = async ? string_of(in, in->event->name) : 0,
		.async = async,
	};
	store_add_track(store, track);
	return id;
}

static ALWAYS_INLINE uint32_t thread_of(const struct arrival *in)
{
	if (in->track)
		return in->track - 1;
	const struct parsed_event *event = in->event;
	int64_t pid = id_of(in, event->pid, PARSED_PID_TEXT),
		tid = id_of(in, event->tid, PARSED_TID_TEXT);
	uint32_t text_flags = event->flags & (PARSED_PID_TEXT | PARSED_TID_TEXT);

	size_t i = ((uint64_t)tid + (uint64_t)pid * 31) * 0x9e3779b97f4a7c15ull >> 32 &
		   (STORE_CACHE - 1);
	struct track_key *key = &in->store->track_cache[i].key;
	uint32_t *track = &in->store->track_cache[i].track;
	if (UNLIKELY(!*track || key->tid != tid || key->pid != pid ||
		     key->text_flags != text_flags)) {
		*key = (struct track_key){ .pid = pid, .tid = tid, .text_flags = text_flags };
		*track = track_for(in, key, false) + 1;
	}
	return *track - 1;
}

/** What an async event or a flow is keyed by. Its process matters only if its id says so. */
static struct track_key key_of(const struct arrival *in, uint32_t id)
{
	const struct parsed_event *event = in->event;
	bool local = event->flags & PARSED_LOCAL_ID;
	return (struct track_key){
		.pid = local ? process_of(in) + 1 : 0,
		.text_flags = UINT32_MAX,
		.category = string_of(in, event->category),
		.id = string_of(in, id),
		.scope = string_of(in, event->scope),
	};
}

static uint32_t async_track_of(const struct arrival *in, bool by_name)
{
	struct track_key key = key_of(in, in->event->id);
	key.tid = by_name ? string_of(in, in->event->name) + 1 : 0;
	return track_for(in, &key, true);
}

static struct str args_of(const struct arrival *in)
{
	const struct parsed_event *event = in->event;
	return event->args_size > 2 ?
		       (struct str){ in->parser->args.bytes.data + event->args, event->args_size } :
		       STR("");
}

static ALWAYS_INLINE struct entry *add(const struct arrival *in, uint32_t track,
				       enum entry_kind kind, uint32_t site, int64_t span)
{
	struct store *store = in->store;
	bool has_args =
		store->keep_args && (kind <= ENTRY_END || kind == ENTRY_MARK) && args_of(in).size;
	uint32_t args = has_args ? store_add_args(store, 0, args_of(in)) : 0;
	return store_add_entry(store, track, kind, in->event->ts, span, site, args);
}

static void add_flow(const struct arrival *in, enum entry_kind kind, struct track_key key,
		     int64_t span)
{
	// Of several slices that begin at its time, a flow belongs to the one that it was written
	// after.
	uint32_t track = thread_of(in);
	const struct entries *entries = &in->store->tracks.items[track];
	const struct entry *last = entries->count ? &VECTOR_LAST(entries) : NULL;
	if (span == SPAN_POINT && last && last->time == in->event->ts &&
	    (last->kind == ENTRY_SLICE || last->kind == ENTRY_FLOW_IN ||
	     last->kind == ENTRY_FLOW_OUT))
		span = last->span;
	add(in, track, kind, intern_number(&in->store->flow_keys, STR_OF(key)), span);
}

/** Flows that a slice carries itself. */
static void add_bound_flows(const struct arrival *in, int64_t span)
{
	struct track_key key = { .id = string_of(in, in->event->bind_id) };
	if (in->event->flags & PARSED_FLOW_IN)
		add_flow(in, ENTRY_FLOW_IN, key, span);
	if (in->event->flags & PARSED_FLOW_OUT)
		add_flow(in, ENTRY_FLOW_OUT, key, span);
}

static inline void add_complete(const struct arrival *in)
{
	const struct parsed_event *event = in->event;
	bool unfinished = event->dur == UNFINISHED_DUR;
	if (UNLIKELY(!(event->flags & PARSED_DUR) || (event->dur < 0 && !unfinished) ||
		     event->ts + event->dur > TIME_MAX)) {
		in->store->losses.count[LOSS_BAD_DURATION]++;
		return;
	}
	if (!in->store->fractional)
		in->store->fractional = event->ts % 1000 || event->dur % 1000;
	add(in, thread_of(in), unfinished ? ENTRY_UNFINISHED : ENTRY_SLICE, site_of(in),
	    event->dur);
	if (UNLIKELY(event->bind_id))
		add_bound_flows(in, unfinished ? SPAN_POINT : event->dur);
}

static void add_end(const struct arrival *in, uint32_t track)
{
	bool unfinished = str_equal(args_of(in), STR(ARGS_OF_UNFINISHED));
	add(in, track, unfinished ? ENTRY_END_UNFINISHED : ENTRY_END, site_of(in), 0);
}

static uint32_t string_arg(const struct arrival *in, const char *key)
{
	return json_value_string(&in->store->catalog, json_value_member(args_of(in), key));
}

/** "NAME KEY", as Perfetto has it, but just NAME for a key of "value". An id goes in brackets. */
static uint32_t counter_name(const struct arrival *in, const struct json_member *member)
{
	size_t size;
	AUTO_FREE char *key = json_value_text(
		(struct str){ member->key, (size_t)(member->key_end - member->key) }, &size);
	bool plain = strcmp(key, "value") == 0, has_id = in->event->id;
	if (plain && !has_id)
		return string_of(in, in->event->name);
	const struct intern *strings = &in->parser->strings;
	AUTO_FREE char *name = format("%s%s%s%s%s%s", intern_get(strings, in->event->name).data,
				      has_id ? "[" : "", intern_get(strings, in->event->id).data,
				      has_id ? "]" : "", plain ? "" : " ", plain ? "" : key);
	return lvr_catalog_add_string(&in->store->catalog, str_from(name));
}

static void add_counters(const struct arrival *in)
{
	struct str args = args_of(in);
	struct json_member member;
	bool any = false;
	for (const char *p = args.data; json_next_member(&p, args.data + args.size, &member);) {
		bool quoted = *member.value == '"';
		char *end;
		double value = strtod(member.value + quoted, &end);
		if (end != member.value_end - quoted || end == member.value + quoted)
			continue;
		uint32_t site = site_named(in, counter_name(in, &member));
		add(in, thread_of(in), ENTRY_COUNTER, site, 0)->value = value;
		any = true;
	}
	in->store->losses.count[LOSS_EMPTY_COUNTER] += !any;
}

static void add_source(const struct arrival *in)
{
	const struct catalog *catalog = &in->store->catalog;
	uint32_t file = string_arg(in, "file"), line_text = string_arg(in, "line");
	uint32_t line = (uint32_t)strtoul(catalog_string(catalog, line_text).data, NULL, 10);
	struct store_name *name = name_of(in->store, string_arg(in, "zone"));
	// Of several, the one that a summary shows.
	int order = strcmp(catalog_string(catalog, file).data,
			   catalog_string(catalog, name->file).data);
	if (!name->file || order < 0 || (order == 0 && line < name->line)) {
		name->file = file;
		name->line = line;
	}
}

static void add_metadata(const struct arrival *in)
{
	struct catalog *catalog = &in->store->catalog;
	const char *what = intern_get(&in->parser->strings, in->event->name).data;

	if (strcmp(what, "thread_name") == 0) {
		uint32_t name = string_arg(in, "name");
		catalog_track(catalog, thread_of(in))->name = name;
	} else if (strcmp(what, "process_name") == 0) {
		uint32_t name = string_arg(in, "name");
		catalog_process(catalog, process_of(in))->name = name;
	} else if (strcmp(what, "process_labels") == 0) {
		uint32_t labels = string_arg(in, "labels");
		catalog_process(catalog, process_of(in))->session = labels;
	} else if (strcmp(what, "lever_source") == 0) {
		add_source(in);
	} else if (strcmp(what, "lever_run") == 0) {
		own_profile_add_run(in->store, args_of(in));
	} else if (strcmp(what, "lever_stack") == 0) {
		own_profile_add_stack(in->store, args_of(in));
	} else if (strcmp(what, "lever_track") == 0) {
		own_profile_add_track(in->store, args_of(in), thread_of(in));
	} else if (strcmp(what, "lever_warning") == 0 && in->store->warnings.count < LOSS_KINDS) {
		uint32_t text = string_arg(in, "text");
		strings_add(&in->store->warnings, "when it was exported: %s",
			    catalog_string(catalog, text).data);
	}
}

/** False if it is no part of a profile. */
static bool add_profiled(const struct arrival *in)
{
	const struct parsed_event *event = in->event;
	struct store *store = in->store;
	struct str name = intern_get(&in->parser->strings, event->name);
	if (own_profile_add_event(store, name.data, event->ts, args_of(in)))
		return true;
	if (event->flags & PARSED_FRAME) {
		frame_samples_add(store,
				  (struct frame_sample){ .time = event->ts,
							 .track = thread_of(in),
							 .frame = string_of(in, event->frame),
							 .event = string_of(in, event->name),
							 .weight = 1 });
		return true;
	}
	struct v8_event part = { name, args_of(in), event->ts, thread_of(in),
				 string_of(in, event->id) };
	return v8_add_event(store, &part);
}

static void add_other(const struct arrival *in)
{
	const struct parsed_event *event = in->event;
	char phase = event->phase;

	switch (phase) {
	case 'B':
		add(in, thread_of(in), ENTRY_BEGIN, site_of(in), 0);
		if (event->bind_id)
			add_bound_flows(in, SPAN_POINT);
		break;
	case 'E':
		add_end(in, thread_of(in));
		break;
	case 'b':
	case 'S':
		add(in, async_track_of(in, phase == 'S'), ENTRY_BEGIN, site_of(in), 0);
		break;
	case 'e':
	case 'F':
		add_end(in, async_track_of(in, phase == 'F'));
		break;
	case 'n':
	case 'T':
	case 'p':
		add(in, async_track_of(in, phase != 'n'), ENTRY_MARK, site_of(in), SPAN_POINT);
		break;
	case 'i':
	case 'I':
	case 'R':
		if (!(event->flags & PARSED_PROFILE) || !add_profiled(in))
			add(in, thread_of(in), ENTRY_MARK, site_of(in), SPAN_POINT);
		break;
	case 'C':
		add_counters(in);
		break;
	case 'P':
		in->store->losses.count[LOSS_UNSUPPORTED] += !add_profiled(in);
		break;
	case 's':
	case 't':
	case 'f':
		if (phase == 'f' && !(event->flags & PARSED_BIND_ENCLOSING))
			add_flow(in, ENTRY_FLOW_NEXT, key_of(in, event->id), INT64_MAX);
		else if (phase != 's')
			add_flow(in, ENTRY_FLOW_IN, key_of(in, event->id), SPAN_POINT);
		if (phase != 'f')
			add_flow(in, ENTRY_FLOW_OUT, key_of(in, event->id), SPAN_POINT);
		break;
	default:
		in->store->losses.count[LOSS_UNSUPPORTED]++;
		break;
	}
}

static ALWAYS_INLINE void add_events(struct store *store, struct parser *parser, uint32_t track)
{
	must(lvr_buffer_resize(&parser->global, intern_count(&parser->strings) * sizeof(uint32_t)));
	unsigned flags = 0;
	for (size_t i = 0; i < parser->events.count; i++) {
		const struct arrival in = { store, parser, &parser->events.items[i], track };
		flags |= in.event->flags;
		if (UNLIKELY(in.event->flags & PARSED_REPAIRED))
			store->losses.count[LOSS_BAD_ESCAPE]++;
		if (UNLIKELY(store->profiles) &&
		    str_equal(intern_get(&parser->strings, in.event->category),
			      STR(DRAWING_CATEGORY)))
			continue;

		if (LIKELY(in.event->phase == 'X' && in.event->flags & PARSED_TS))
			add_complete(&in);
		else if (in.event->phase == 'M')
			add_metadata(&in);
		else if (in.event->flags & PARSED_TS)
			add_other(&in);
		else
			store->losses.count[LOSS_BAD_TIME]++;
	}
	store->rounded |= (flags & PARSED_ROUNDED) != 0;
	must(!store->catalog.exhausted);
}

void chrome_store_events(struct store *store, struct parser *parser)
{
	add_events(store, parser, 0);
}

void chrome_store_events_on(struct store *store, struct parser *parser, uint32_t track)
{
	add_events(store, parser, track + 1);
}
