/* What the files of this folder share: the parts that are compared, and the tables about them. */
#ifndef LEVER_ZONES_DIFF_PARTS_H
#define LEVER_ZONES_DIFF_PARTS_H

#include "zones/diff/diff.h"
#include "zones/zone_totals.h"

// The chance that noise passes for a change in any row of a table of parts.
#define PARTS_ALPHA 0.05

struct part_key {
	uint32_t kind; // enum part_kind
	uint32_t name;
	uint32_t parent; // Of a call path, or PROFILE_NONE. It comes earlier in the list.
	uint32_t wait_kind; // Of a wait that is matched by name.
};

/** A zone, a sampled function, or the waits of one kind in a function. */
struct part {
	struct part_key key;
	uint32_t site, sources;
	uint32_t stack; // Of a wait, in their place.
	struct observed sides[SIDES];

	// parts_judge() finds these. Times are per run.
	bool is_judged; // The filters keep it, and both sides looked for its kind.
	double total_ns[SIDES], self_ns[SIDES];
	struct change change;
};

extern const char *const part_kind_names[PART_KINDS];
extern const char *const program_time_names[PROGRAM_TIMES];

/** What is known before any part is judged. */
struct comparison {
	struct diff *diff;
	const struct diff_options *options;
	struct program_change program[PROGRAM_TIMES];
	double threshold; // For parts.
	size_t runs[SIDES]; // A side with nothing in it is one run, from which everything is
			    // absent.
};

static inline bool comparison_is_repeated(const struct comparison *comparison)
{
	return comparison->runs[SIDE_BASELINE] > 1 || comparison->runs[SIDE_CURRENT] > 1;
}

static inline bool program_has_changed(const struct comparison *comparison)
{
	return comparison->program[PROGRAM_WALL].verdict != VERDICT_NOISE ||
	       comparison->program[PROGRAM_CPU].verdict != VERDICT_NOISE;
}

/** Some of the rows: how many, and the first. Starts zeroed; free `first` when done. */
struct notable {
	size_t count;
	char *first; // Such as "parse (+20%)".
};

void notable_add(struct notable *notable, const char *name, double fraction);

static inline double part_change_ns(const struct part *part)
{
	return part->total_ns[SIDE_CURRENT] - part->total_ns[SIDE_BASELINE];
}

static inline double part_self_change_ns(const struct part *part)
{
	return part->self_ns[SIDE_CURRENT] - part->self_ns[SIDE_BASELINE];
}

/** Infinite if the baseline has none of it. */
static inline double part_fraction(const struct part *part)
{
	return part_change_ns(part) ? part_change_ns(part) / part->total_ns[SIDE_BASELINE] : 0;
}

/** `names` may be NULL. */
void parts_judge(struct parts *parts, const struct comparison *comparison,
		 const struct name_filter *names);

/** Add the table "program". Returns its sentence, to be freed. */
char *program_tabulate(const struct comparison *comparison, struct result *result);

/** What the table "changes" came to. Starts zeroed. */
struct changes_outcome {
	size_t compared;
	char *tally, *largest; // Sentences, or NULL.
	struct notable tripped; // Worse by more than the gate.
	struct notable unjudged; // Far apart, with nothing to measure the noise by.
};

void changes_tabulate(const struct comparison *comparison, struct result *result,
		      struct changes_outcome *ret);

/** Add the table "change_tree". */
void change_tree_tabulate(const struct comparison *comparison, struct result *result);

/** "+1.0% to +2.0%", or NULL if there is no interval. To be freed. */
char *interval_describe(struct interval interval);

#endif
