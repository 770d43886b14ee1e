/* Strings that a sequence sends once, and then refers to by number. */
#include "import/perfetto/state.h"

#include "util/number.h"

struct interned_key {
	uint64_t id;
	uint32_t generation, kind;
};

static void define(struct perfetto *reader, struct interned_key key, uint32_t value)
{
	*KEYED(&reader->interned, &reader->interned_keys, key) = value;
	reader->store->held_bytes += 4 * sizeof(key); // With its place in the map.
}

static void define_texts(struct perfetto *reader, struct interned_key key,
			 Pf__InternedData__Text *const *texts, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		key.id = texts[i]->id;
		define(reader, key, store_string(reader->store, str_of_bytes(texts[i]->text)));
	}
}

void interned_take(struct perfetto *reader, const struct sequence *sequence,
		   const Pf__InternedData *data)
{
	uint32_t generation = sequence->generation;
	define_texts(reader, (struct interned_key){ 0, generation, INTERNED_CATEGORY },
		     data->categories, data->n_categories);
	define_texts(reader, (struct interned_key){ 0, generation, INTERNED_NAME }, data->names,
		     data->n_names);
	define_texts(reader, (struct interned_key){ 0, generation, INTERNED_ANNOTATION_NAME },
		     data->annotation_names, data->n_annotation_names);
	define_texts(reader, (struct interned_key){ 0, generation, INTERNED_ANNOTATION_TEXT },
		     data->annotation_texts, data->n_annotation_texts);
	for (size_t i = 0; i < data->n_sources; i++) {
		const Pf__Source *source = data->sources[i];
		define(reader, (struct interned_key){ source->id, generation, INTERNED_FILE },
		       store_string(reader->store, str_of_bytes(source->file)));
		define(reader, (struct interned_key){ source->id, generation, INTERNED_LINE },
		       source->line);
	}
}

uint32_t interned_find(const struct perfetto *reader, const struct sequence *sequence,
		       enum interned_kind kind, uint64_t id)
{
	struct interned_key key = { id, sequence->generation, kind };
	uint32_t number = lvr_intern_find(&reader->interned_keys, STR_OF(key));
	return number == INTERN_NONE ? 0 : reader->interned.items[number];
}
