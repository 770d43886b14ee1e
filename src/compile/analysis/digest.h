/*
 * What one compile spent on each header, template and function. Unlike a tally, it counts recursion
 * once, nests events of equal span, and gives each file one name. Times are microseconds.
 */
#ifndef LEVER_COMPILE_ANALYSIS_DIGEST_H
#define LEVER_COMPILE_ANALYSIS_DIGEST_H

#include "compile/index.h"
#include "compile/namer.h"
#include "compile/totals.h"

enum build_kind {
	KIND_TU,
	KIND_HEADER,
	KIND_TEMPLATE,
	KIND_FUNCTION,
	KIND_PHASE,
	KIND_FAMILY,
	KIND_DETAIL, // Too vaguely named to be shown, but its count is evidence.
	KINDS,
};

extern const char *const build_kind_names[KINDS];

/** Its kind and its name are the `group` and the `key` of the identity with the same number. */
struct digest_item {
	int64_t total;
	int64_t self; // Less the others of its kind within it; for a function, of any kind.
	uint32_t count;
	uint32_t includer; // Of a header, where it was first included: an item, or BUILD_NONE.
	uint32_t own_lines, lines; // Of a header: its own, and with those that it brought in.
	uint32_t family; // Of a template.
	uint32_t thread;
	bool of_program; // A function that another program could have its own of, by the same name.
	int64_t counted_until;
	uint64_t hash; // Of its key in the totals.
};

struct digest_event {
	int64_t own; // Its time less that of the events within it that have an item.
	uint32_t item; // Or BUILD_NONE.
	uint32_t parent; // The nearest event around it that has an item, or BUILD_NONE.
	uint8_t phase;
	uint8_t kind; // Of its item, or KINDS.
};

/** Starts zeroed but for the namer's place and the options, and serves for trace after trace. */
struct build_digest {
	struct build_namer namer;
	bool with_families;
	bool for_comparison; // A lambda keeps its name when it moves.

	struct build_trace *trace;
	uint32_t name; // A string: the source, or failing that the trace.
	uint32_t program; // A string: its CMake target, or its source if that has main(); or
			  // BUILD_NONE.
	int64_t total, phases[PHASES];
	int64_t in_headers, in_frontend, in_pending;
	uint64_t lines;
	struct build_index index;
	VECTOR(struct digest_item) items;
	VECTOR(struct digest_event) events;
	VECTOR(uint32_t) file_items; // For each file of the trace's includes, or BUILD_NONE.

	VECTOR(uint32_t) keys, stack, parents;
	VECTOR(int64_t) selves;
	struct buffer scratch;
};

void build_digest_deinit(struct build_digest *digest);
/** Replaces what it held. One trace may be taken again, as when its includes have been added. */
void build_digest_take(struct build_digest *digest, struct build_trace *trace);

static inline enum build_kind build_digest_kind(const struct build_digest *digest, uint32_t item)
{
	return (enum build_kind)digest->index.list.items[item].group;
}

static inline struct str build_digest_name(const struct build_digest *digest, uint32_t item)
{
	return build_string(digest->trace, digest->index.list.items[item].key);
}

struct totals_key build_kind_key(enum build_kind kind, struct str name);

/** The same for an item. A function may have its program too. */
static inline struct totals_key build_digest_key(const struct build_digest *digest, uint32_t item)
{
	const struct digest_item *it = &digest->items.items[item];
	return (struct totals_key){ it->of_program ? build_string(digest->trace, digest->program) :
						     STR(""),
				    build_digest_name(digest, item), it->hash };
}

/** Begin to load what the totals will need for the items that come after this one. */
static inline void build_digest_prefetch(const struct build_digest *digest,
					 const struct totals *totals, uint32_t item)
{
	if (item + 2 * TOTALS_AHEAD >= digest->items.count)
		return;
	totals_prefetch_slot(totals, digest->items.items[item + 2 * TOTALS_AHEAD].hash);
	totals_prefetch(totals, digest->items.items[item + TOTALS_AHEAD].hash);
}

/** A translation unit's name, which its trace's is added to if another has the same. */
struct build_label {
	char *name, *trace;
};

/** `stride` is the size of the structs that begin with the labels. */
void build_labels_distinguish(struct build_label *first, size_t count, size_t stride);

#endif
