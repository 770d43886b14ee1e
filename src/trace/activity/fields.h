/* The fields of each kind of activity, for code that treats them all alike: files, SQL and JSON. */
#ifndef LEVER_TRACE_ACTIVITY_FIELDS_H
#define LEVER_TRACE_ACTIVITY_FIELDS_H

#include "trace/activity/activity.h"

/** What marks the events or the tracks of an export that only draw a profile for viewers. */
#define DRAWING_CATEGORY "lever.drawing"

/** A number from a file stays below this: in nanoseconds, 13 days. */
#define ACTIVITY_NUMBER_MAX (1LL << 50)

enum activity_type {
	TYPE_NUMBER, // Never negative.
	TYPE_IDENTITY, // Any 64 bits, which only tell one thing from another.
	TYPE_CHOICE,
	TYPE_STRING,
	TYPE_STACK,
	TYPE_TRACK,
	TYPE_CPU,
};

struct activity_field {
	const char *name;
	enum activity_type type;
	uint8_t offset, size; // In struct activity.
	const char *const *choices; // Ends with NULL.
};

/** The first fields are `track`, `dur_ns` and `stack`. The time is not among them. */
struct activity_layout {
	const char *name; // A plural, for a table of them.
	const struct activity_field *fields;
	size_t count;
};

extern const struct activity_layout activity_layouts[ACTIVITY_KINDS];

/** A field's value, in which 0 always means none: a track is given plus 1. */
static inline uint64_t activity_get(const struct activity *event,
				    const struct activity_field *field)
{
	const void *at = (const char *)event + field->offset;
	if (field->size == sizeof(uint64_t))
		return *(const uint64_t *)at;
	return (uint32_t)(*(const uint32_t *)at + (field->type == TYPE_TRACK));
}

static inline void activity_set(struct activity *event, const struct activity_field *field,
				uint64_t value)
{
	void *at = (char *)event + field->offset;
	if (field->size == sizeof(uint64_t))
		*(uint64_t *)at = value;
	else
		*(uint32_t *)at = (uint32_t)value - (field->type == TYPE_TRACK);
}

/** An event with none in every field. */
struct activity activity_blank(enum activity_kind kind);

/** Make the numbers of an event from a file safe to compute with. */
void activity_make_sane(struct activity *event);

#endif
