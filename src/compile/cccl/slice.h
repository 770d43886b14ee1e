/* A slice is one event report: which events it takes, and how it ranks them. */
#ifndef LEVER_COMPILE_CCCL_SLICE_H
#define LEVER_COMPILE_CCCL_SLICE_H

#include "util/document.h"

#include <stdint.h>

#define SLICE_DEFAULT_SCOPE "(^|[^A-Za-z0-9_:])(?:::)?(?:cuda|thrust|cub|cccl)::"
#define SLICE_NONE SIZE_MAX

struct build_filter {
	const char *name, *title;
	unsigned roles; // A bit for each enum build_role.
};

/** By name. Ends with a blank one. */
extern const struct build_filter build_filters[];

enum slice_sort { SORT_TOTAL, SORT_AVG, SORT_AVG_ROOT_TU, SORT_MAX };
enum slice_scope { SCOPE_AUTO, SCOPE_ALL, SCOPE_SAME_FILTER };

// Each ends with NULL.
extern const char *const build_sort_names[], *const build_scope_names[],
						     *const build_timing_names[];

/** Its strings are borrowed. */
struct build_slice {
	const char *id, *title;
	const char *filter; // As it was given.
	const char *scope_filter;
	bool exclusive;
	enum slice_scope scope;
	enum slice_sort sort;
	int64_t top;
	double threshold_s;
	size_t parent; // An earlier slice, or SLICE_NONE.

	const struct build_filter *builtin; // NULL for a regular expression.
};

/** Parents come before their children. Starts zeroed. */
typedef VECTOR(struct build_slice) build_slice_list;

void build_slices_deinit(build_slice_list *slices);

/** Check its patterns, and settle `builtin` and `scope`. The names are for the error. */
struct error *build_slices_add(build_slice_list *slices, struct build_slice slice,
			       const char *filter_field, const char *scope_field);

/** From a JSON array, which must outlive them. `where` names it. */
struct error *build_slices_parse(const json_t *array, const char *where, build_slice_list *ret);

/** Members of a JSON object. After one error, which is kept in `error`, these do nothing. */
struct build_fields {
	const json_t *object;
	const char *where;
	struct error *error;
};

void build_fields_refuse(struct build_fields *fields, const char *key, const char *wanted);

/** With a `fallback`, it may be absent or empty. */
const char *build_fields_text(struct build_fields *fields, const char *key, const char *fallback);
const char *build_fields_id(struct build_fields *fields);

/** Above 0. With a `fallback` above 0, it may be absent. */
int64_t build_fields_count(struct build_fields *fields, const char *key, int64_t fallback);

/** Any text as part of a file's name. To be freed. */
char *build_slug(const char *text);

#endif
