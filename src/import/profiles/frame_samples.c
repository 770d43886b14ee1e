/*
 * The Trace Event Format's own samples, whose stacks are in "stackFrames". One that names an event,
 * such as "cycles", counts that. Any other lasts until its thread's next.
 */
#include "import/chrome_profiles.h"

#include "import/json_value.h"

static void add_frames(struct store *store, struct str frames)
{
	enum { NAME, PARENT, KEYS };
	static const char *const keys[KEYS] = { "name", "parent" };
	struct catalog *catalog = &store->catalog;
	for (struct json_items items = json_items_of(frames); json_items_next(&items);) {
		struct str found[KEYS];
		json_value_members(items.value, keys, KEYS, found);
		struct call_node *node = call_tree_node(&chrome_profiles_of(store)->frames, store,
							store_string(store, items.key));
		node->has_caller = found[PARENT].size;
		node->caller = json_value_string(catalog, found[PARENT]);
		node->has_frame = true;
		node->frame = samples_frame(
			store,
			(struct named_code){ .function = json_value_string(catalog, found[NAME]) });
	}
}

void frame_samples_add(struct store *store, struct frame_sample sample)
{
	struct chrome_profiles *profiles = chrome_profiles_of(store);
	VECTOR_PUSH(&profiles->frame_samples, sample);
	store->held_bytes += sizeof(sample) + sizeof(struct activity);
}

static void add_samples(struct store *store, struct str samples)
{
	enum { TS, PID, TID, FRAME, NAME, WEIGHT, KEYS };
	static const char *const keys[KEYS] = { "ts", "pid", "tid", "sf", "name", "weight" };
	for (struct json_items items = json_items_of(samples); json_items_next(&items);) {
		struct str found[KEYS];
		json_value_members(items.value, keys, KEYS, found);
		struct frame_sample sample = { .weight = json_value_integer(found[WEIGHT], 1) };
		if (!found[FRAME].size || !json_value_number(found[TS], 3, &sample.time)) {
			store->losses
				.count[found[FRAME].size ? LOSS_BAD_TIME : LOSS_UNKNOWN_STACK]++;
			continue;
		}
		sample.track = store_thread(store, json_value_integer(found[PID], 0),
					    json_value_integer(found[TID], 0));
		sample.frame = json_value_string(&store->catalog, found[FRAME]);
		sample.event = json_value_string(&store->catalog, found[NAME]);
		frame_samples_add(store, sample);
	}
}

bool frame_samples_add_object(struct store *store, struct str object)
{
	enum { FRAMES, SAMPLES, KEYS };
	static const char *const keys[KEYS] = { "stackFrames", "samples" };
	struct str found[KEYS];
	json_value_members(object, keys, KEYS, found);
	add_frames(store, found[FRAMES]);
	add_samples(store, found[SAMPLES]);
	return found[FRAMES].size;
}

static int by_track_and_time(const void *left, const void *right)
{
	const struct frame_sample *a = left, *b = right;
	return a->track != b->track ? COMPARE(a->track, b->track) : COMPARE(a->time, b->time);
}

void frame_samples_finish(struct store *store)
{
	struct chrome_profiles *profiles = store->profiles;
	struct frame_sample *samples = profiles->frame_samples.items;
	size_t count = profiles->frame_samples.count;
	VECTOR_SORT(&profiles->frame_samples, by_track_and_time);
	for (size_t i = 0; i < count; i++) {
		const struct frame_sample *sample = &samples[i];
		uint32_t stack = call_tree_stack(&profiles->frames, store, sample->frame);
		AUTO_FREE char *event =
			format("%s", catalog_string(&store->catalog, sample->event).data);
		if (!stack || !samples_weigh_by(store, str_from(event), WEIGHT_COUNT)) {
			store->losses.count[stack ? LOSS_OTHER_WEIGHT : LOSS_UNKNOWN_STACK]++;
			continue;
		}
		bool has_next = !*event && i + 1 < count && sample[1].track == sample->track;
		int64_t end = has_next ? sample[1].time : sample->time;
		samples_span(store, sample->time, end);
		samples_add(store, (struct weighed_sample){ .time = end,
							    .weight = *event ? sample->weight :
									       end - sample->time,
							    .track = sample->track,
							    .stack = stack });
	}
	free(samples);
	call_tree_deinit(&profiles->frames);
}
