#include "import/store.h"

#include "util/json.h"
#include "util/number.h"
#include "util/progress.h"
#include "util/units.h"

#define ARGS_COMPARED_MAX 4096 // Keys are compared each with each; in longer args, both stay.
#define ARGS_MAX ((1u << 28) - 1)

void store_init(struct store *store, bool keep_args)
{
	*store = (struct store){ .keep_args = keep_args, .start = INT64_MAX, .end = INT64_MIN };
	must(lvr_catalog_init(&store->catalog));
}

void store_deinit(struct store *store)
{
	for (size_t i = 0; i < store->tracks.count; i++)
		free(store->tracks.items[i].items);
	free(store->tracks.items);
	lvr_catalog_deinit(&store->catalog);
	lvr_intern_deinit(&store->args);
	lvr_intern_deinit(&store->process_keys);
	lvr_intern_deinit(&store->track_keys);
	lvr_intern_deinit(&store->flow_keys);
	lvr_buffer_deinit(&store->names);
	activity_list_deinit(&store->activity);
	strings_deinit(&store->warnings);
}

static uint64_t intern_bytes(const struct intern *intern)
{
	return intern->bytes.size + intern->spans.rows.size + intern->spans.slots.size;
}

/** About how much memory it takes. */
static uint64_t store_bytes(const struct store *store)
{
	// Names and tracks are copied once more, into the catalog that all inputs share.
	const struct catalog *catalog = &store->catalog;
	return store->entries * sizeof(struct entry) + intern_bytes(&store->args) +
	       store->activity.events.size + store->held_bytes +
	       2 * (intern_bytes(&catalog->strings) + intern_bytes(&catalog->sites) +
		    intern_bytes(&catalog->frames)) +
	       3 * intern_bytes(&store->track_keys) + intern_bytes(&store->flow_keys);
}

char *store_excess(const struct store *store, const struct load_options *options)
{
	if (intern_count(&store->catalog.strings) > STORE_NAMES_MAX)
		return format("more than %s distinct names and ids",
			      show_count(STORE_NAMES_MAX).text);
	if (store_bytes(store) > options->memory)
		return format("needs more than %s, half of the memory here",
			      show_bytes(options->memory).text);
	return NULL;
}

struct error *store_check(const struct store *store, const struct input *input,
			  const struct load_options *options)
{
	if (options->reports_progress)
		progress_advance(input->consumed);
	AUTO_FREE char *excess = store_excess(store, options);
	return excess ? error_failed("%s: %s; see 'lever help limits'", input->name, excess) : NULL;
}

uint32_t store_process(struct store *store, int64_t pid, bool is_text)
{
	int64_t key[2] = { pid, is_text };
	uint32_t id = intern_number(&store->process_keys, STR_OF(key));
	if (id == catalog_process_count(&store->catalog))
		lvr_catalog_add_process(
			&store->catalog,
			(struct process){ .pid = is_text ? 0 : pid,
					  .pid_text = is_text ? (uint32_t)pid : 0 });
	must(!store->catalog.exhausted);
	return id;
}

void store_add_track(struct store *store, struct track track)
{
	lvr_catalog_add_track(&store->catalog, track);
	must(!store->catalog.exhausted);
	VECTOR_PUSH(&store->tracks, (struct entries){ 0 });
}

uint32_t store_add_unkeyed_track(struct store *store, struct track track)
{
	uint32_t id = (uint32_t)store->tracks.count;
	intern_number(&store->track_keys, STR_OF(id)); // No struct track_key is so short.
	store_add_track(store, track);
	return id;
}

uint32_t store_thread(struct store *store, int64_t pid, int64_t tid)
{
	struct track_key key = { .pid = pid, .tid = tid };
	uint32_t id = intern_number(&store->track_keys, STR_OF(key));
	if (id == store->tracks.count)
		store_add_track(
			store,
			(struct track){ .tid = tid, .process = store_process(store, pid, false) });
	return id;
}

/** The key has its quotes. */
static bool has_key(struct str args, struct str key)
{
	struct json_member member;
	for (const char *p = args.data; json_next_member(&p, args.data + args.size, &member);) {
		if (str_equal(key,
			      (struct str){ member.key, (size_t)(member.key_end - member.key) }))
			return true;
	}
	return false;
}

uint32_t store_add_args(struct store *store, uint32_t first, struct str args)
{
	must(intern_count(&store->args) < ARGS_MAX);
	if (!first)
		return intern_number(&store->args, args) + 1;

	struct str before = intern_get(&store->args, first - 1);
	AUTO_FREE char *both = allocate(before.size + args.size, 1);
	char *end = stpcpy(both, "{");
	struct json_member member;
	for (const char *p = before.data;
	     json_next_member(&p, before.data + before.size, &member);) {
		struct str key = { member.key, (size_t)(member.key_end - member.key) };
		if (args.size > ARGS_COMPARED_MAX || !has_key(args, key))
			end = stpcpy(mempcpy(end, key.data, (size_t)(member.value_end - key.data)),
				     ",");
	}
	stpcpy(end, args.data + 1);
	return intern_number(&store->args, str_from(both)) + 1;
}
