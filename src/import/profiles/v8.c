/*
 * V8's profiles: a tree of nodes, and the node that each sample was in. A .cpuprofile is one
 * object, and a trace has the same in chunks. A sample lasts until the next, as in Chrome's own
 * tools.
 */
#include "import/chrome_profiles.h"

#include "import/json_value.h"
#include "util/nomalloc/sort.h"
#include "util/number.h"

#define MICROSECONDS 3 // As a scale of json_value_number().
#define PROFILE_BYTES (32u << 10) // What the least takes, as its maps have pages of their own.
#define FIRST_MADE_UP_ID (1ull << 63) // For nodes that have none.

struct v8_sample {
	int64_t chunk_time;
	int64_t time; // Until the profile is finished, that since the sample before.
	uint64_t node;
	uint32_t line;
};

/** What a node says of its own samples. A row of a map. */
struct node_counts {
	uint64_t node;
	int64_t hits, heap_bytes;
	size_t next_ticks, end_ticks; // Its part of the profile's `ticks`.
};

/** So many of a node's samples were on this line. */
struct line_ticks {
	int64_t count;
	uint32_t line;
};

struct v8_profile {
	uint32_t track;
	int64_t start;
	bool has_start, lacks_times;
	struct call_tree tree;
	struct map counts;
	VECTOR(struct line_ticks) ticks;
	VECTOR(struct v8_sample) samples;
};

enum node_key {
	NODE_ID,
	NODE_PARENT,
	NODE_CHILDREN,
	NODE_CALL,
	NODE_HITS,
	NODE_TICKS,
	NODE_BYTES,
	NODE_KEYS
};

static uint32_t line_of(struct str value, int64_t first)
{
	int64_t line = json_value_integer(value, -1) + 1 - first;
	return line > 0 && line <= UINT32_MAX ? (uint32_t)line : 0;
}

static void name_node(struct store *store, struct call_node *node, struct str call)
{
	enum { NAME, URL, LINE, KEYS };
	static const char *const keys[KEYS] = { "functionName", "url", "lineNumber" };
	struct str found[KEYS], url;
	json_value_members(call, keys, KEYS, found);
	// With no frame, an idle sample has no stack, and so counts for nothing.
	node->has_frame = !str_equal(found[NAME], STR("\"(root)\"")) &&
			  !str_equal(found[NAME], STR("\"(idle)\""));
	AUTO_FREE char *text = json_value_text(found[URL], &url.size);
	size_t scheme = strncmp(text, "file://", strlen("file://")) == 0 ? strlen("file://") : 0;
	url = (struct str){ text + scheme, url.size - scheme };
	uint32_t name = json_value_string(&store->catalog, found[NAME]);
	node->frame = samples_frame(
		store, (struct named_code){
			       .function = name ? name : store_string(store, STR("(anonymous)")),
			       .file = store_string(store, url),
			       .function_line = url.size ? line_of(found[LINE], 0) : 0 });
}

static void count_node(struct v8_profile *profile, uint64_t id, const struct str *found)
{
	struct node_counts *counts = MAP_ADD(&profile->counts, struct node_counts, id);
	must(counts);
	counts->hits = json_value_integer(found[NODE_HITS], 0);
	counts->heap_bytes = json_value_integer(found[NODE_BYTES], 0);
	counts->next_ticks = profile->ticks.count;
	for (struct json_items items = json_items_of(found[NODE_TICKS]); json_items_next(&items);) {
		struct line_ticks ticks = { json_value_integer(
						    json_value_member(items.value, "ticks"), 0),
					    line_of(json_value_member(items.value, "line"), 1) };
		if (ticks.count > 0)
			VECTOR_PUSH(&profile->ticks, ticks);
	}
	counts->end_ticks = profile->ticks.count;
}

static void set_caller(struct call_node *node, uint64_t caller)
{
	node->has_caller = true;
	node->caller = caller;
}

/** Returns its id. Its children are ids or, in the older form, whole nodes. */
static uint64_t add_node(struct store *store, struct v8_profile *profile, struct str object)
{
	static const char *const keys[NODE_KEYS] = { "id",	  "parent",   "children",
						     "callFrame", "hitCount", "positionTicks",
						     "selfSize" };
	struct str found[NODE_KEYS];
	json_value_members(object, keys, NODE_KEYS, found);
	uint64_t id = found[NODE_ID].size ? (uint64_t)json_value_integer(found[NODE_ID], 0) :
					    FIRST_MADE_UP_ID + profile->tree.nodes.count;
	struct call_node *node = call_tree_node(&profile->tree, store, id);
	name_node(store, node, found[NODE_CALL].size ? found[NODE_CALL] : object);
	if (found[NODE_PARENT].size)
		set_caller(node, (uint64_t)json_value_integer(found[NODE_PARENT], 0));
	count_node(profile, id, found);
	for (struct json_items items = json_items_of(found[NODE_CHILDREN]);
	     json_items_next(&items);) {
		uint64_t child = *items.value.data == '{' ?
					 add_node(store, profile, items.value) :
					 (uint64_t)json_value_integer(items.value, 0);
		set_caller(call_tree_node(&profile->tree, store, child), id);
	}
	return id;
}

/** The members of a profile, or of a chunk, which has some of them one level further in. */
enum profile_key { NODES, HEAD, SAMPLES, DELTAS, TIMESTAMPS, LINES, START, INNER, PROFILE_KEYS };

static void find_members(struct str object, struct str *ret)
{
	static const char *const keys[PROFILE_KEYS] = { "nodes",      "head",	    "samples",
							"timeDeltas", "timestamps", "lines",
							"startTime",  "cpuProfile" };
	struct str inner[PROFILE_KEYS];
	json_value_members(object, keys, PROFILE_KEYS, ret);
	json_value_members(ret[INNER], keys, PROFILE_KEYS, inner);
	for (size_t i = 0; i < PROFILE_KEYS; i++)
		ret[i] = ret[i].size ? ret[i] : inner[i];
}

static int64_t clamped(int64_t time)
{
	return GREATER(-TIME_MAX, LESSER(time, TIME_MAX));
}

static void add_samples(struct store *store, struct v8_profile *profile, const struct str *found,
			int64_t chunk_time)
{
	bool are_absolute = !found[DELTAS].size && found[TIMESTAMPS].size;
	struct json_items nodes = json_items_of(found[SAMPLES]),
			  lines = json_items_of(found[LINES]);
	struct json_items times = json_items_of(found[are_absolute ? TIMESTAMPS : DELTAS]);
	profile->start = are_absolute ? 0 : profile->start;
	for (int64_t before = 0, time = 0; json_items_next(&nodes);) {
		struct v8_sample sample = { .chunk_time = chunk_time,
					    .node = (uint64_t)json_value_integer(nodes.value, -1) };
		if (json_items_next(&lines))
			sample.line = line_of(lines.value, 1);
		if (!found[DELTAS].size && !are_absolute) {
			profile->lacks_times = true;
		} else if (!json_items_next(&times) ||
			   !json_value_number(times.value, MICROSECONDS, &time)) {
			store->losses.count[LOSS_BAD_TIME]++;
			continue;
		}
		sample.time = clamped(time - before);
		before = are_absolute ? time : 0;
		VECTOR_PUSH(&profile->samples, sample);
		store->held_bytes += sizeof(sample) + sizeof(struct activity);
	}
}

static void add_part(struct store *store, struct v8_profile *profile, const struct str *found,
		     int64_t time)
{
	if (!profile->has_start)
		profile->has_start = json_value_number(found[START], MICROSECONDS, &profile->start);
	if (found[HEAD].size)
		add_node(store, profile, found[HEAD]);
	for (struct json_items items = json_items_of(found[NODES]); json_items_next(&items);)
		add_node(store, profile, items.value);
	add_samples(store, profile, found, time);
}

/** Chunks are joined by their process and id. With a NULL `key`, the profile is a whole one. */
static struct v8_profile *profile_for(struct store *store, const uint32_t key[2], uint32_t track)
{
	struct chrome_profiles *profiles = chrome_profiles_of(store);
	uint32_t whole[] = { key ? key[0] : UINT32_MAX,
			     key ? key[1] : (uint32_t)profiles->v8.count };
	struct v8_profile **profile = KEYED(&profiles->v8, &profiles->v8_keys, whole);
	if (!*profile) {
		*profile = allocate(1, sizeof(**profile));
		(*profile)->track = track;
		store->held_bytes += PROFILE_BYTES;
	}
	return *profile;
}

bool v8_add_event(struct store *store, const struct v8_event *event)
{
	bool starts = str_equal(event->name, STR("Profile")),
	     is_whole = str_equal(event->name, STR("CpuProfile"));
	if (!starts && !is_whole && !str_equal(event->name, STR("ProfileChunk")))
		return false;
	uint32_t key[] = { catalog_track(&store->catalog, event->track)->process, event->id };
	struct v8_profile *profile = profile_for(store, is_whole ? NULL : key, event->track);
	// Chunks come from the thread that samples, and the start from the one that is sampled.
	profile->track = starts ? event->track : profile->track;
	struct str found[PROFILE_KEYS];
	find_members(json_value_member(event->args, "data"), found);
	add_part(store, profile, found, event->time);
	// Its "startTime" may be on another clock than the trace's.
	if (starts || !profile->has_start)
		profile->start = event->time;
	profile->has_start = true;
	return true;
}

bool v8_add_object(struct store *store, struct str object)
{
	struct str found[PROFILE_KEYS];
	find_members(object, found);
	struct json_items nodes = json_items_of(found[NODES]);
	struct str root = json_items_next(&nodes) ? nodes.value : found[HEAD];
	if (!json_value_member(root, "callFrame").size &&
	    !json_value_member(root, "functionName").size)
		return false;
	int64_t tid = (int64_t)chrome_profiles_of(store)->v8.count;
	struct v8_profile *profile = profile_for(store, NULL, store_thread(store, 0, tid));
	// A heap profile's samples are single blocks, which its nodes have the sums of.
	if (json_value_member(root, "selfSize").size)
		found[SAMPLES] = STR("");
	add_part(store, profile, found, 0);
	return true;
}

/** A node's samples are dealt to its lines in turn, as the file does not say which was on which. */
static uint32_t next_line(struct v8_profile *profile, uint64_t node)
{
	struct node_counts *counts = MAP_FIND(&profile->counts, struct node_counts, node);
	if (!counts || counts->next_ticks == counts->end_ticks)
		return 0;
	struct line_ticks *ticks = &profile->ticks.items[counts->next_ticks];
	counts->next_ticks += !--ticks->count;
	return ticks->line;
}

static uint32_t stack_of(struct store *store, struct v8_profile *profile,
			 const struct v8_sample *sample)
{
	const struct call_node *node =
		MAP_FIND(&profile->tree.nodes, struct call_node, sample->node);
	store->losses.count[LOSS_UNKNOWN_STACK] += !node;
	if (!node || !node->has_frame)
		return 0;
	uint32_t stack = call_tree_stack(&profile->tree, store, sample->node);
	struct stack_frame frame = *catalog_frame(&store->catalog, stack);
	frame.line = sample->line ? sample->line : next_line(profile, sample->node);
	frame.file = catalog_site(&store->catalog, frame.function)->file;
	return frame.line && frame.file ? lvr_catalog_add_frame(&store->catalog, frame) : stack;
}

static int by_chunk(const void *left, const void *right)
{
	return COMPARE(((const struct v8_sample *)left)->chunk_time,
		       ((const struct v8_sample *)right)->chunk_time);
}

static int by_time(const void *left, const void *right)
{
	return COMPARE(((const struct v8_sample *)left)->time,
		       ((const struct v8_sample *)right)->time);
}

/** Chunks may be out of order, and so may samples: a delta can be negative. */
static void order_samples(struct v8_profile *profile)
{
	struct v8_sample *samples = profile->samples.items;
	size_t count = profile->samples.count;
	AUTO_FREE struct v8_sample *spare = allocate(count / 2, sizeof(*spare));
	sort_items(samples, count, sizeof(*samples), by_chunk, spare);
	for (size_t i = 0; i < count; i++)
		samples[i].time = profile->lacks_times ?
					  0 :
					  clamped(samples[i].time +
						  (i ? samples[i - 1].time : profile->start));
	sort_items(samples, count, sizeof(*samples), by_time, spare);
}

static bool weigh(struct store *store, bool lacks_times)
{
	bool fits =
		samples_weigh_by(store, lacks_times ? STR(WEIGHT_SAMPLES) : STR(""), WEIGHT_COUNT);
	store->activity.source.facts.lacks |= fits && lacks_times ? LACKS_TIMES : 0;
	store->losses.count[LOSS_OTHER_WEIGHT] += !fits;
	return fits;
}

static void finish_samples(struct store *store, struct v8_profile *profile)
{
	order_samples(profile);
	samples_span(store, profile->samples.items[0].time, VECTOR_LAST(&profile->samples).time);
	for (size_t i = 0; i < profile->samples.count; i++) {
		const struct v8_sample *sample = &profile->samples.items[i];
		int64_t end = sample[i + 1 < profile->samples.count].time;
		uint32_t stack = stack_of(store, profile, sample);
		if (weigh(store, profile->lacks_times) && stack)
			samples_add(store,
				    (struct weighed_sample){
					    .time = end,
					    .weight = profile->lacks_times ? 1 : end - sample->time,
					    .track = profile->track,
					    .stack = stack });
	}
}

/** For a profile that has only the nodes' own sums. */
static void finish_counts(struct store *store, struct v8_profile *profile)
{
	for (uint32_t i = 0; i < profile->counts.count; i++) {
		struct node_counts counts = MAP_ROWS(&profile->counts, struct node_counts)[i];
		bool has_frame = call_tree_node(&profile->tree, store, counts.node)->has_frame;
		uint32_t stack =
			has_frame ? call_tree_stack(&profile->tree, store, counts.node) : 0;
		if (stack && counts.hits > 0 && weigh(store, true))
			samples_add(store, (struct weighed_sample){ .weight = counts.hits,
								    .count = counts.hits,
								    .track = profile->track,
								    .stack = stack });
		if (!stack || counts.heap_bytes <= 0)
			continue;
		store->activity.source.facts.lacks |= LACKS_FREED | LACKS_ALLOCATION_COUNTS;
		samples_add_heap(store, (struct heap_sample){ .in_use_bytes = counts.heap_bytes,
							      .track = profile->track,
							      .stack = stack,
							      .estimated = true });
	}
}

void v8_finish(struct store *store)
{
	struct chrome_profiles *profiles = store->profiles;
	for (size_t i = 0; i < profiles->v8.count; i++) {
		struct v8_profile *profile = profiles->v8.items[i];
		if (profile->samples.count)
			finish_samples(store, profile);
		else
			finish_counts(store, profile);
		call_tree_deinit(&profile->tree);
		lvr_map_deinit(&profile->counts);
		free(profile->ticks.items);
		free(profile->samples.items);
		free(profile);
	}
	free(profiles->v8.items);
	lvr_intern_deinit(&profiles->v8_keys);
}
