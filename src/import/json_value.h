/* Looks into JSON values that are known to be well formed. One that is absent has no size. */
#ifndef LEVER_IMPORT_JSON_VALUE_H
#define LEVER_IMPORT_JSON_VALUE_H

#include "trace/nomalloc/catalog.h"
#include "util/json.h"

/** Go through an object's members or an array's elements. Any other value has none. */
struct json_items {
	const char *at, *end;
	struct str key; // Without its quotes. Empty in an array.
	struct str value;
};

struct json_items json_items_of(struct str container);
bool json_items_next(struct json_items *items);

/** Find the members with the names `keys` in one pass. Of two with one name, the first is taken. */
void json_value_members(struct str object, const char *const *keys, size_t count, struct str *ret);
struct str json_value_member(struct str object, const char *key);

/** A string, decoded; any other value as it is written. To be freed. */
char *json_value_text(struct str value, size_t *ret_size);
/** The same, as a string of the catalog. */
uint32_t json_value_string(struct catalog *catalog, struct str value);

/** A number, in quotes or not, times 10 to the `scale`. False unless it is within TIME_MAX of 0. */
bool json_value_number(struct str value, int scale, int64_t *ret);
/** A whole number, or else `otherwise`. */
int64_t json_value_integer(struct str value, int64_t otherwise);

#endif
