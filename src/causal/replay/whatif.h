/* The gain of every fix, from one recording. docs/whatif.md has the method. */
#ifndef LEVER_CAUSAL_REPLAY_WHATIF_H
#define LEVER_CAUSAL_REPLAY_WHATIF_H

#include "trace/trace.h"

#define WHATIF_CHOICES_MAX 8

enum replay_kind {
	REPLAY_FUNCTION,
	REPLAY_LINE,
	REPLAY_ZONE,
	REPLAY_WAIT,
	REPLAY_LOCK,
	REPLAY_KERNEL, // These two are on a GPU.
	REPLAY_COPY,
	REPLAY_KINDS
};

extern const char *const replay_kind_names[REPLAY_KINDS];

/** All zero asks for every target that matters. */
struct whatif_options {
	struct whatif_choice {
		enum replay_kind kind;
		const char *name;
		double speedup; // Or NAN, for a curve.
	} choices[WHATIF_CHOICES_MAX];
	size_t choice_count;
	bool has_speedup;
	double speedup; // The only one to try, for targets that are not chosen.
	unsigned cores; // Or 0, for as many as were recorded.
	const char *progress; // The only progress point or zone to measure, or NULL.
	size_t top; // Or 0.
	bool distinct_only;
	bool every_span; // "path_spans" keeps the short ones too, however many they are.
	bool is_brief; // Only the first few fixes are wanted, so the others are not replayed in
		       // full.
};

/** Whether the trace has the samples and waits that a replay needs. */
bool whatif_applies(const struct trace *trace);

/** Adds the tables "curves", "targets", "runs", "path", "next" and "path_spans". */
struct error *whatif_tabulate(const struct trace *trace, struct catalog *catalog,
			      const struct whatif_options *options, struct result *result);

/**
 * Adds the table "fixes": the `top` best distinct fixes, each with a finding. If there are none to
 * give, it adds at most a warning that says why. Any trace will do.
 */
void whatif_add_fixes(const struct trace *trace, struct catalog *catalog, size_t top,
		      struct result *result);

#endif
