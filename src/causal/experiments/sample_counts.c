#include "causal/experiments/sample_counts.h"

#include "util/number.h"

#include <stdio.h>

#define SHARE_MIN 0.01
#define SAMPLES_MIN 5
#define ALIKE 0.9
#define EVERYTHING 0.95
#define INLINE_DEPTH_MAX 64

void sample_counts_deinit(struct sample_counts *counts)
{
	free(counts->targets.items);
	free(counts->chain.items);
	free(counts->shm_targets.items);
	lvr_intern_deinit(&counts->shm_keys);
	lvr_intern_deinit(&counts->probed_threads);
}

struct target_count *sample_counts_target(struct sample_counts *counts, uint32_t target)
{
	while (counts->targets.count <= target)
		VECTOR_PUSH(&counts->targets, (struct target_count){ 0 });
	return &counts->targets.items[target];
}

static uint32_t name_wait(struct code_index *code, uint32_t number, const char *name)
{
	struct code_target site = code->targets.items[number];
	AUTO_FREE char *line = site.file ? format("%s:%u", site.file, site.line) : NULL;
	site.name = (char *)(name ? name : site.kind == TARGET_LINE ? line : site.name);
	site.kind = TARGET_WAIT;
	site.in_scope = true;
	return code_index_add(code, site, false);
}

static uint32_t name_target(struct sample_counts *counts, uint32_t target, const char *name)
{
	const struct experiment_shm *experiments = &counts->code->shm->experiments;
	uint32_t number = target % TARGET_WAIT_BIT;
	if (target & TARGET_ZONE_BIT && LOAD(&experiments->zone_names[number % ZONES_MAX].ready)) {
		AUTO_FREE char *zone = format("%.*s", LABEL_MAX - 1,
					      experiments->zone_names[number % ZONES_MAX].text);
		return code_index_name(counts->code, TARGET_ZONE, zone,
				       !experiments->zone_is_progress[number % ZONES_MAX]);
	}
	if (target & TARGET_KERNEL_BIT && counts->kernel_names &&
	    number < intern_count(counts->kernel_names))
		return code_index_name(counts->code, TARGET_KERNEL,
				       intern_get(counts->kernel_names, number).data, true);
	if (target & TARGET_PROCESS_BIT) {
		uint32_t child = number % PROCESS_CHILDREN;
		AUTO_FREE char *process = !(number & PROCESS_NAMED_BIT) ?
						  format("%s (%u)", name, number) :
					  child ? format("%s (child %u)", name, child) :
						  format("%s", name);
		return code_index_name(counts->code, TARGET_PROCESS, process, true);
	}
	return target & TARGET_WAIT_BIT && number < counts->code->targets.count ?
		       name_wait(counts->code, number, name) :
		       0;
}

uint32_t sample_counts_import(struct sample_counts *counts, uint32_t target, const char *name)
{
	if (target < TARGET_WAIT_BIT)
		return target == TARGET_FIXED && counts->code->targets.items[target].name ? target :
											    0;
	uint32_t id = intern_number(&counts->shm_keys, STR_OF(target));
	if (id == counts->shm_targets.count)
		VECTOR_PUSH(&counts->shm_targets, 0);
	uint32_t *number = &counts->shm_targets.items[id];
	if (!*number && (*number = name_target(counts, target, name)))
		sample_counts_target(counts, *number)->shm_target = target;
	return *number;
}

static void add_sample(struct causal_totals *totals, const struct shm_sample *sample)
{
	totals->samples++;
	totals->cpu_ns += sample->weight_ns;
	totals->waited_ns += sample->flags & SAMPLE_WAIT ? sample->weight_ns : 0;
	totals->locking_ns +=
		sample->flags & (SAMPLE_HOLDING | SAMPLE_COLLIDING) ? sample->weight_ns : 0;
	totals->colliding_ns += sample->flags & SAMPLE_COLLIDING ? sample->weight_ns : 0;
}

static void count(struct sample_counts *counts, uint32_t target, const struct shm_sample *sample)
{
	const struct code_target *about = &counts->code->targets.items[target];
	if (!target || (!about->in_scope && target != TARGET_FIXED && about->kind != TARGET_ZONE))
		return;
	struct target_count *tally = sample_counts_target(counts, target);
	if (tally->last_sample == sample->ticket)
		return;
	tally->last_sample = sample->ticket;
	add_sample(&tally->totals, sample);
	tally->seen_at = sample->time;
	if (tally->totals.samples == 1 || strcmp(tally->process, sample->thread) != 0)
		snprintf(tally->process, sizeof(tally->process), "%s",
			 tally->totals.samples == 1 ? sample->thread : "several");
	VECTOR_PUSH(&counts->chain, target);
}

/** Boyer and Moore's majority vote: the lead is what `callee` has beyond all others together. */
static void vote(struct target_count *outer, uint32_t inner, double weight_ns)
{
	outer->inner_ns += inner ? weight_ns : 0;
	outer->lead_ns += outer->callee == inner ? weight_ns : -weight_ns;
	if (outer->lead_ns < 0) {
		outer->callee = inner;
		outer->lead_ns = -outer->lead_ns;
	}
}

/**
 * A wait counts for the innermost line in scope, or else the innermost function in scope. It counts
 * for the fixed target too, if that is on the stack.
 */
static void add_wait(struct sample_counts *counts, const struct shm_sample *sample)
{
	uint32_t site = 0;
	for (size_t i = 0; i < sample->depth; i++) {
		for (struct place place = code_index_place(counts->code, sample->frames[i]);
		     place.function; place = code_index_place(counts->code, place.outer)) {
			if (place.line == TARGET_FIXED || place.function == TARGET_FIXED)
				count(counts,
				      sample_counts_import(counts, TARGET_WAIT_BIT | TARGET_FIXED,
							   NULL),
				      sample);
			const struct code_target *function =
				&counts->code->targets.items[place.function];
			if (!site && (place.line || function->in_scope))
				site = place.line ? place.line : place.function;
		}
	}
	if (site)
		count(counts, sample_counts_import(counts, TARGET_WAIT_BIT | site, NULL), sample);
}

static bool is_in_kernel(const struct sample_counts *counts, uint32_t target)
{
	return counts->code->targets.items[target].kind == TARGET_KERNEL;
}

static bool is_in_uprobe(const struct shm_sample *sample)
{
	for (size_t i = 0; i < sample->extras; i++) {
		if (sample->frames[sample->depth + i] == TARGET_UPROBE)
			return true;
	}
	return false;
}

/** Once the sample's `chain` is whole. */
static void count_probe(struct sample_counts *counts, const struct shm_sample *sample, bool within)
{
	if (within) {
		intern_number(&counts->probed_threads, STR_OF(sample->tid));
		counts->totals.probe_ns += sample->weight_ns;
		for (size_t i = 0; i < counts->chain.count; i++)
			counts->targets.items[counts->chain.items[i]].totals.probe_ns +=
				sample->weight_ns;
	}
	if (lvr_intern_find(&counts->probed_threads, STR_OF(sample->tid)) != INTERN_NONE)
		counts->totals.probed_ns += sample->weight_ns;
}

void sample_counts_add(struct sample_counts *counts, const struct shm_sample *sample)
{
	bool has_line = false;
	counts->chain.count = 0;
	counts->began_at = counts->began_at ? counts->began_at : sample->time;
	counts->latest = sample->time;
	for (size_t i = sample->depth; i-- > 0;) {
		struct place inlined[INLINE_DEPTH_MAX];
		size_t depth = 0;
		for (uint32_t number = sample->frames[i]; number && depth < INLINE_DEPTH_MAX;
		     number = inlined[depth++].outer)
			inlined[depth] = code_index_place(counts->code, number);
		while (depth-- > 0) {
			count(counts, inlined[depth].function, sample);
			count(counts, inlined[depth].line, sample);
			has_line |= inlined[depth].line != 0;
		}
	}

	// A wait stands in for its line, but the function that waits stays a target of its own.
	bool is_wait = sample->flags & SAMPLE_WAIT;
	size_t waiter = SIZE_MAX;
	for (size_t i = 0; is_wait && i < counts->chain.count; i++) {
		if (counts->code->targets.items[counts->chain.items[i]].kind == TARGET_FUNCTION)
			waiter = i;
	}
	if (is_wait)
		add_wait(counts, sample);

	uint32_t extras[STACK_MAX];
	const size_t extra_count = sample->extras;
	bool in_uprobe = is_in_uprobe(sample);
	for (size_t i = 0; i < extra_count; i++) {
		extras[i] = sample_counts_import(counts, sample->frames[sample->depth + i],
						 sample->thread);
		if (is_in_kernel(counts, extras[i]))
			count(counts, extras[i], sample);
	}

	// A function without a source file, such as _start, may lie outside the real root.
	bool rooted = !has_line;
	for (size_t i = 0; i < counts->chain.count; i++) {
		uint32_t target = counts->chain.items[i];
		const struct code_target *about = &counts->code->targets.items[target];
		struct target_count *tally = &counts->targets.items[target];
		vote(tally,
		     i + 1 < counts->chain.count && i != waiter ? counts->chain.items[i + 1] : 0,
		     sample->weight_ns);
		if (about->kind == TARGET_FUNCTION &&
		    (!rooted || (!i && counts->chain.count > 1u + is_wait)))
			tally->root_ns += sample->weight_ns;
		rooted |= about->file != NULL;
	}
	for (size_t i = 0; i < extra_count; i++)
		count(counts, extras[i], sample);
	if (is_wait)
		return;
	count_probe(counts, sample, in_uprobe);
	counts->program_ns[sample->program % MODULES_MAX] += sample->weight_ns;
	add_sample(&counts->totals, sample);
	counts->lines_ns += has_line ? sample->weight_ns : 0;
}

static bool is_candidate(const struct sample_counts *counts, uint32_t target)
{
	const struct target_count *tally = &counts->targets.items[target];
	double cpu = tally->totals.cpu_ns;
	double ran = cpu - tally->totals.waited_ns;
	bool waits = tally->totals.waited_ns >
		     2 * SHARE_MIN * (double)(counts->latest - counts->began_at);
	if (tally->totals.samples < SAMPLES_MIN ||
	    (!waits && ran <= SHARE_MIN * counts->totals.cpu_ns) ||
	    !counts->code->targets.items[target].in_scope)
		return false;
	enum target_kind kind = counts->code->targets.items[target].kind;
	if (tally->totals.probe_ns > ALIKE * cpu)
		return false;
	if (kind == TARGET_WAIT)
		return true;
	if (kind == TARGET_PROCESS)
		return cpu < EVERYTHING * counts->totals.cpu_ns;
	// That a thread or the whole program is worth speeding up is no news.
	if (tally->root_ns > cpu / 2 ||
	    (ran > EVERYTHING * counts->totals.cpu_ns && tally->inner_ns > ALIKE * cpu))
		return false;
	return !tally->callee || tally->lead_ns < (2 * ALIKE - 1) * cpu ||
	       cpu < ALIKE * counts->targets.items[tally->callee].totals.cpu_ns;
}

size_t sample_counts_candidates(const struct sample_counts *counts, uint32_t ret[CANDIDATES_MAX])
{
	size_t count = 0;
	for (uint32_t target = 0; target < counts->targets.count; target++) {
		if (!is_candidate(counts, target))
			continue;
		double cpu = counts->targets.items[target].totals.cpu_ns;
		size_t at = count;
		count += count < CANDIDATES_MAX;
		for (; at && counts->targets.items[ret[at - 1]].totals.cpu_ns < cpu; at--) {
			if (at < CANDIDATES_MAX)
				ret[at] = ret[at - 1];
		}
		if (at < CANDIDATES_MAX)
			ret[at] = target;
	}
	return count;
}
