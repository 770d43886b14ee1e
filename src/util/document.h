/* Files that are read whole, however they were saved: compressed, in UTF-16 or with a BOM. */
#ifndef LEVER_UTIL_DOCUMENT_H
#define LEVER_UTIL_DOCUMENT_H

#include "util/error.h"
#include "util/memory.h"

#include <jansson.h>

#define AUTO_JSON CLEANUP(document_release)

/** `*ret` has a NUL after it, and is to be freed. `ret_size` may be NULL. */
struct error *document_read(const char *path, char **ret, size_t *ret_size);

/** Text that is not JSON gives an error of this `kind`. */
struct error *document_read_json(const char *path, enum error_kind kind, json_t **ret);

/** For a file that need not be there: NULL if it cannot be read, or is not JSON. */
json_t *document_try_json(const char *path);

/** The next line, without its ending, which is overwritten. NULL after the last. */
char *document_next_line(char **rest);

/** A member that is a string, or else NULL. */
static inline const char *document_text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

/** A string from any bytes. */
static inline json_t *document_string(const char *text)
{
	return text ? json_string_nocheck(text) : json_null();
}

/** Takes `value`. */
static inline void document_set(json_t *object, const char *key, json_t *value)
{
	must(json_object_set_new(object, key, value) == 0);
}

/** Takes `value`. */
static inline void document_append(json_t *array, json_t *value)
{
	must(json_array_append_new(array, value) == 0);
}

static inline void document_release(json_t **value)
{
	json_decref(*value);
}

#endif
