#include "causal/replay/targets.h"

#include "causal/replay/libraries.h"
#include "symbols/names.h"
#include "trace/activity/stack.h"
#include "util/number.h"
#include "util/units.h"

#include <math.h>

#define SHARE_THAT_MATTERS 0.01 // Of the run's time.
#define TARGETS_MAX 200
#define LOCKS_MAX 20

const char *const replay_kind_names[] = {
	[REPLAY_FUNCTION] = "function", [REPLAY_LINE] = "line", [REPLAY_ZONE] = "zone",
	[REPLAY_WAIT] = "wait",		[REPLAY_LOCK] = "lock", [REPLAY_KERNEL] = "kernel",
	[REPLAY_COPY] = "copy",
};

/** What a target's frames or zones have. A member that is 0 says nothing. */
struct key {
	uint32_t kind; // enum replay_kind
	uint32_t function; // A site.
	uint32_t file, line;
	uint32_t name; // A string: a zone's, or a GPU operation's.
};

struct matcher {
	struct key pattern;
	const char *function, *file; // As the user typed them, or NULL.
};

void replay_targets_deinit(struct replay_targets *targets)
{
	for (size_t i = 0; i < targets->count; i++) {
		free(targets->items[i].name);
		free(targets->items[i].contexts);
		free(targets->items[i].locks.items);
	}
	free(targets->items);
}

double contexts_shared_ns(const struct model *model, const uint64_t *some, const uint64_t *others)
{
	double ns = 0;
	for (size_t i = 0; i < context_words(model); i++) {
		for (uint64_t both = some[i] & others[i]; both; both &= both - 1)
			ns += model->context_ns.items[i * 64 + (size_t)__builtin_ctzll(both)];
	}
	return ns;
}

static bool frame_matches(const struct catalog *catalog, const struct matcher *matcher,
			  const struct stack_frame *frame)
{
	const struct key *pattern = &matcher->pattern;
	return (!pattern->function || frame->function == pattern->function) &&
	       (!pattern->line || frame->line == pattern->line) &&
	       (!pattern->file || frame->file == pattern->file) &&
	       (!matcher->file ||
		path_ends_with(catalog_string(catalog, frame->file).data, matcher->file)) &&
	       (!matcher->function ||
		function_is_named(catalog_site_name(catalog, frame->function).data,
				  matcher->function));
}

struct stack_match {
	uint32_t depth;
	uint32_t frame; // The innermost that matches, or 0.
};

/** By stack. To be freed. */
static struct stack_match *match_stacks(const struct catalog *catalog,
					const struct matcher *matcher)
{
	struct stack_match *matches = allocate(catalog_stack_count(catalog), sizeof(*matches));
	for (uint32_t i = 1; i < catalog_stack_count(catalog); i++) {
		const struct stack_frame *frame = catalog_frame(catalog, i);
		matches[i] = (struct stack_match){ matches[frame->caller].depth + 1,
						   frame_matches(catalog, matcher, frame) ?
							   i :
							   matches[frame->caller].frame };
	}
	return matches;
}

/** Its site, or 0. */
static uint32_t find_zone(const struct recording *recording, uint32_t zones, uint32_t name)
{
	for (; zones; zones = recording_zones(recording, zones)->outer) {
		uint32_t site = recording_zones(recording, zones)->site;
		if (catalog_site(recording->catalog, site)->name == name)
			return site;
	}
	return 0;
}

/**
 * Samples come at even steps, so they measure a long spell in a target closely, and luck lies only
 * in where they fall as it is entered and left. Differences between neighbours estimate that.
 */
static double luck_of(const struct model *model, const struct replay_target *target)
{
	double variance = 0;
	for (size_t i = 0; i < model->recording.threads.count; i++) {
		const struct thread *thread = &model->recording.threads.items[i];
		bool was_in = false;
		for (size_t j = 0; j < thread->samples.count; j++) {
			const struct thread_sample *sample = &thread->samples.items[j];
			bool is_in = sample->context != NONE && target_has(target, sample->context);
			variance +=
				is_in != was_in ? (double)sample->ns * (double)sample->ns / 2 : 0;
			was_in = is_in;
		}
	}
	return target->ns > 0 ? fmin(sqrt(variance) / target->ns, 1) : 0;
}

static void include(const struct model *model, struct replay_target *target, uint32_t context)
{
	target->contexts[context / 64] |= 1ull << context % 64;
	target->ns += model->context_ns.items[context];
	if (model_context(model, context)->kind == CONTEXT_RUNNING)
		target->cpu_ns += model->context_ns.items[context];
}

static void place_at_site(const struct catalog *catalog, struct replay_target *target,
			  uint32_t site)
{
	target->file = catalog_site(catalog, site)->file;
	target->line = catalog_site(catalog, site)->line;
	target->name = format("%s", catalog_site_name(catalog, site).data);
}

static void place_at_frame(const struct catalog *catalog, struct replay_target *target,
			   uint32_t stack)
{
	const struct stack_frame *frame = catalog_frame(catalog, stack);
	target->function = catalog_site(catalog, frame->function)->name;
	if (target->kind == REPLAY_FUNCTION || !frame->line) {
		place_at_site(catalog, target, frame->function);
		return;
	}
	target->file = frame->file;
	target->line = frame->line;
	target->name = format("%s:%u", catalog_string(catalog, frame->file).data, frame->line);
}

/** What a target of the context's operation on a GPU would be; or REPLAY_KINDS. */
static enum replay_kind op_target_kind(const struct context *context)
{
	return context->kind == CONTEXT_KERNEL ? REPLAY_KERNEL :
	       context->kind == CONTEXT_COPY   ? REPLAY_COPY :
						 REPLAY_KINDS;
}

/** The site of the context's zone or operation that matches, or 0. */
static uint32_t find_site(const struct recording *recording, const struct matcher *matcher,
			  const struct context *context)
{
	if (matcher->pattern.kind == REPLAY_ZONE)
		return find_zone(recording, context->zones, matcher->pattern.name);
	if (matcher->pattern.kind != op_target_kind(context))
		return 0;
	uint32_t name = catalog_site(recording->catalog, context->op_site)->name;
	bool matches = matcher->function ?
			       function_is_named(catalog_string(recording->catalog, name).data,
						 matcher->function) :
			       name == matcher->pattern.name;
	return matches ? context->op_site : 0;
}

/** A wait that the user names may be anywhere within the frame. One that we find is right there. */
static bool is_wait_at(const struct catalog *catalog, const struct matcher *matcher,
		       const struct context *context, uint32_t frame)
{
	return context->kind == CONTEXT_WAITING &&
	       (!matcher->pattern.function || frame == stack_own_part(catalog, context->stack));
}

static bool are_inlined_apart(const struct catalog *catalog, uint32_t some, uint32_t other)
{
	const struct stack_frame *a = catalog_frame(catalog, some),
				 *b = catalog_frame(catalog, other);
	return a->flags & b->flags & FRAME_INLINED &&
	       catalog_frame(catalog, a->caller)->line != catalog_frame(catalog, b->caller)->line;
}

static bool add_code(const struct model *model, const struct matcher *matcher,
		     struct replay_targets *targets)
{
	const struct catalog *catalog = model->recording.catalog;
	struct replay_target target = { matcher->pattern.kind,
					.contexts =
						allocate(context_words(model), sizeof(uint64_t)) };
	bool is_site = target.kind == REPLAY_ZONE || target.kind >= REPLAY_KERNEL;
	AUTO_FREE struct stack_match *matches = is_site ? NULL : match_stacks(catalog, matcher);
	uint32_t heaviest = 0; // A frame, or a site.
	double most_ns = 0;
	for (uint32_t i = 0; i < model->context_ns.count; i++) {
		const struct context *context = model_context(model, i);
		double ns = model->context_ns.items[i];
		uint32_t found = is_site ? find_site(&model->recording, matcher, context) :
					   matches[context->stack].frame;
		if (!found ||
		    (target.kind == REPLAY_WAIT && !is_wait_at(catalog, matcher, context, found)))
			continue;
		include(model, &target, i);
		target.leaf_ns +=
			!is_site && found == stack_own_part(catalog, context->stack) ? ns : 0;
		target.depth += is_site ? 0 : ns * matches[found].depth;
		target.is_helper |=
			!is_site && heaviest && are_inlined_apart(catalog, found, heaviest);
		heaviest = ns > most_ns ? found : heaviest;
		most_ns = fmax(most_ns, ns);
	}
	if (!heaviest) {
		free(target.contexts);
		return false;
	}
	// A line lies between its function and those that it calls.
	target.depth = target.depth / target.ns + (target.kind == REPLAY_LINE ? 0.5 :
						   target.kind == REPLAY_WAIT ? 0.75 :
										0);
	target.luck = luck_of(model, &target);
	if (is_site)
		place_at_site(catalog, &target, heaviest);
	else
		place_at_frame(catalog, &target, heaviest);
	VECTOR_PUSH(targets, target);
	return true;
}

static const struct stack_frame *own_frame(const struct catalog *catalog, uint32_t stack)
{
	return catalog_frame(catalog, stack_own_part(catalog, stack));
}

/** To be freed. */
static char *lock_name(const struct catalog *catalog, const struct object *lock)
{
	struct replay_target place = { .kind = REPLAY_LOCK };
	if (lock->name)
		return format("%s", catalog_string(catalog, lock->name).data);
	place_at_frame(catalog, &place, stack_own_part(catalog, lock->stack));
	return place.name;
}

/** A lock that is gone also saves the CPU time of taking it. */
static void include_locking(const struct model *model, struct replay_target *target,
			    uint32_t function)
{
	const struct catalog *catalog = model->recording.catalog;
	for (uint32_t i = 0; i < model->context_ns.count; i++) {
		uint32_t stack = model_context(model, i)->stack;
		if (own_frame(catalog, stack)->function == function &&
		    stack_is_locking(catalog, stack))
			include(model, target, i);
	}
}

/** All the locks of one name are one target. */
static bool add_lock(const struct model *model, const char *name, struct replay_targets *targets)
{
	const struct recording *recording = &model->recording;
	AUTO_FREE bool *chosen = allocate(recording->objects.count, sizeof(*chosen));
	const struct object *busiest = NULL;
	double wait_ns = 0;
	for (size_t i = 1; i < recording->objects.count; i++) {
		const struct object *lock = &recording->objects.items[i];
		AUTO_FREE char *own = lock->is_lock ? lock_name(recording->catalog, lock) : NULL;
		chosen[i] = own && (path_ends_with(own, name) || function_is_named(own, name));
		if (chosen[i] && (!busiest || lock->blocked_ns > busiest->blocked_ns))
			busiest = lock;
		wait_ns += chosen[i] ? (double)GREATER(lock->blocked_ns, lock->wait_ns) : 0;
	}
	if (!busiest)
		return false;
	const struct stack_frame *frame = own_frame(recording->catalog, busiest->stack);
	struct replay_target target = { REPLAY_LOCK,
					lock_name(recording->catalog, busiest),
					frame->file,
					frame->line,
					catalog_site(recording->catalog, frame->function)->name,
					allocate(context_words(model), sizeof(uint64_t)),
					.ns = wait_ns };
	for (size_t i = 0; i < model->locks.count; i++) {
		if (chosen[model->locks.items[i].object])
			VECTOR_PUSH(&target.locks, model->locks.items[i].counter);
	}
	include_locking(model, &target, frame->function);
	target.luck = luck_of(model, &target);
	VECTOR_PUSH(targets, target);
	return true;
}

bool replay_targets_add(const struct model *model, enum replay_kind kind, const char *name,
			struct replay_targets *targets)
{
	if (kind == REPLAY_LOCK)
		return add_lock(model, name, targets);
	struct matcher matcher = { .pattern.kind = kind };
	const char *colon = strrchr(name, ':');
	AUTO_FREE char *file = NULL;
	uint64_t line;
	if (kind == REPLAY_ZONE) {
		matcher.pattern.name =
			lvr_intern_find(&model->recording.catalog->strings, str_from(name));
	} else if ((kind == REPLAY_LINE || kind == REPLAY_WAIT) && colon &&
		   parse_count(colon + 1, UINT32_MAX, &line) && line) {
		matcher.file = file = format("%.*s", (int)(colon - name), name);
		matcher.pattern.line = (uint32_t)line;
	} else {
		matcher.function = name;
	}
	return add_code(model, &matcher, targets);
}

struct candidate {
	struct key pattern;
	double ns;
	uint32_t counted; // The last context that was added, plus 1: recursion counts once.
};

struct census {
	const struct model *model;
	struct intern keys;
	VECTOR(struct candidate) candidates;
};

static void count(struct census *census, struct key pattern, uint32_t context)
{
	struct candidate *candidate = KEYED(&census->candidates, &census->keys, pattern);
	candidate->pattern = pattern;
	candidate->ns +=
		candidate->counted == context + 1 ? 0 : census->model->context_ns.items[context];
	candidate->counted = context + 1;
}

static void count_context(struct census *census, uint32_t number)
{
	const struct recording *recording = &census->model->recording;
	const struct catalog *catalog = recording->catalog;
	const struct context *context = model_context(census->model, number);
	if (op_target_kind(context) != REPLAY_KINDS)
		count(census,
		      (struct key){ .kind = op_target_kind(context),
				    .name = catalog_site(catalog, context->op_site)->name },
		      number);
	bool is_first = true;
	FOR_EACH_FRAME(frame, catalog, stack_own_part(catalog, context->stack))
	{
		// Names in brackets stand for no function.
		if ((!is_first && !(frame->flags & FRAME_OWN)) ||
		    *catalog_site_name(catalog, frame->function).data == '[')
			continue;
		count(census, (struct key){ .kind = REPLAY_FUNCTION, .function = frame->function },
		      number);
		if (frame->line)
			count(census,
			      (struct key){ .kind = REPLAY_LINE,
					    .function = 0,
					    .file = frame->file,
					    .line = frame->line },
			      number);
		if (is_first && context->kind == CONTEXT_WAITING)
			count(census,
			      (struct key){ .kind = REPLAY_WAIT,
					    .function = frame->function,
					    .file = frame->file,
					    .line = frame->line },
			      number);
		is_first = false;
	}
	for (uint32_t zones = context->zones; zones;
	     zones = recording_zones(recording, zones)->outer) {
		uint32_t name =
			catalog_site(catalog, recording_zones(recording, zones)->site)->name;
		count(census, (struct key){ .kind = REPLAY_ZONE, .name = name }, number);
	}
}

static int by_time(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	return a->ns != b->ns ? COMPARE(b->ns, a->ns) :
				memcmp(&a->pattern, &b->pattern, sizeof(a->pattern));
}

static void find_locks(const struct model *model, double least_ns, struct replay_targets *targets)
{
	const struct recording *recording = &model->recording;
	CLEANUP(lvr_intern_deinit) struct intern names = { 0 };
	VECTOR(struct candidate) locks = { 0 };
	for (size_t i = 1; i < recording->objects.count; i++) {
		const struct object *lock = &recording->objects.items[i];
		if (!lock->blocked_ns && !lock->wait_ns)
			continue;
		AUTO_FREE char *name = lock_name(recording->catalog, lock);
		uint32_t number = intern_number(&names, str_from(name));
		if (number >= locks.count)
			VECTOR_PUSH(&locks, (struct candidate){ .pattern.name = number });
		locks.items[number].ns += (double)GREATER(lock->blocked_ns, lock->wait_ns);
	}
	VECTOR_SORT(&locks, by_time);
	for (size_t i = 0; i < LESSER(locks.count, LOCKS_MAX) && locks.items[i].ns >= least_ns; i++)
		add_lock(model, intern_get(&names, locks.items[i].pattern.name).data, targets);
	free(locks.items);
}

void replay_targets_find(const struct model *model, struct replay_targets *targets)
{
	double least_ns = SHARE_THAT_MATTERS * (double)model->recording.wall_ns;
	struct census census = { .model = model };
	for (uint32_t i = 0; i < model->context_ns.count; i++)
		count_context(&census, i);
	VECTOR_SORT(&census.candidates, by_time);
	for (size_t i = 0; i < LESSER(census.candidates.count, TARGETS_MAX) &&
			   census.candidates.items[i].ns >= least_ns;
	     i++)
		add_code(model, &(struct matcher){ .pattern = census.candidates.items[i].pattern },
			 targets);
	lvr_intern_deinit(&census.keys);
	free(census.candidates.items);
	find_locks(model, least_ns, targets);
}
