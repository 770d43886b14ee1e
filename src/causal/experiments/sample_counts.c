#include "causal/experiments/sample_counts.h"

#include "util/number.h"

#include <stdio.h>

#define SHARE_MIN 0.01
#define SAMPLES_MIN 5
#define ALIKE 0.9
#define EVERYTHING 0.95
#define INLINE_DEPTH_MAX 64

void census_deinit(struct census *census)
{
	free(census->targets.items);
	free(census->chain.items);
	free(census->board_targets.items);
	lvr_intern_deinit(&census->board_keys);
}

struct tally_of_target *census_target(struct census *census, uint32_t target)
{
	while (census->targets.count <= target)
		VECTOR_PUSH(&census->targets, (struct tally_of_target){ 0 });
	return &census->targets.items[target];
}

static uint32_t name_wait(struct atlas *atlas, uint32_t number, const char *name)
{
	struct atlas_target site = atlas->targets.items[number];
	AUTO_FREE char *line = site.file ? format("%s:%u", site.file, site.line) : NULL;
	site.name = (char *)(name ? name : site.kind == TARGET_LINE ? line : site.name);
	site.kind = TARGET_WAIT;
	site.in_scope = true;
	return atlas_add(atlas, site, false);
}

static uint32_t name_target(struct census *census, uint32_t target, const char *name)
{
	const struct lab *lab = &census->atlas->board->lab;
	uint32_t number = target % TARGET_WAIT_BIT;
	if (target & TARGET_ZONE_BIT && LOAD(&lab->zone_names[number % ZONES_MAX].ready)) {
		AUTO_FREE char *zone =
			format("%.*s", LABEL_MAX - 1, lab->zone_names[number % ZONES_MAX].text);
		return atlas_name(census->atlas, TARGET_ZONE, zone,
				  !lab->zone_is_progress[number % ZONES_MAX]);
	}
	if (target & TARGET_KERNEL_BIT && census->kernel_names &&
	    number < intern_count(census->kernel_names))
		return atlas_name(census->atlas, TARGET_KERNEL,
				  intern_get(census->kernel_names, number).data, true);
	if (target & TARGET_PROCESS_BIT) {
		AUTO_FREE char *process = format("%s (%u)", name, number);
		return atlas_name(census->atlas, TARGET_PROCESS, process, true);
	}
	return target & TARGET_WAIT_BIT && number < census->atlas->targets.count ?
		       name_wait(census->atlas, number, name) :
		       0;
}

uint32_t census_import(struct census *census, uint32_t target, const char *name)
{
	if (target < TARGET_WAIT_BIT)
		return target == TARGET_FIXED && census->atlas->targets.items[target].name ?
			       target :
			       0;
	uint32_t id = intern_number(&census->board_keys, STR_OF(target));
	if (id == census->board_targets.count)
		VECTOR_PUSH(&census->board_targets, 0);
	uint32_t *number = &census->board_targets.items[id];
	if (!*number && (*number = name_target(census, target, name)))
		census_target(census, *number)->on_board = target;
	return *number;
}

static void count(struct census *census, uint32_t target, const struct board_sample *sample)
{
	const struct atlas_target *about = &census->atlas->targets.items[target];
	if (!target || (!about->in_scope && target != TARGET_FIXED && about->kind != TARGET_ZONE))
		return;
	struct tally_of_target *tally = census_target(census, target);
	if (tally->last_sample == sample->ticket)
		return;
	tally->last_sample = sample->ticket;
	tally->totals.samples++;
	tally->totals.cpu_ns += sample->weight_ns;
	tally->seen_at = sample->time;
	if (tally->totals.samples == 1 || strcmp(tally->process, sample->thread) != 0)
		snprintf(tally->process, sizeof(tally->process), "%s",
			 tally->totals.samples == 1 ? sample->thread : "several");
	VECTOR_PUSH(&census->chain, target);
}

/** Boyer and Moore's vote: the lead is what the heir has beyond all its rivals together. */
static void vote(struct tally_of_target *outer, uint32_t inner, double weight_ns)
{
	outer->inner_ns += inner ? weight_ns : 0;
	outer->lead_ns += outer->heir == inner ? weight_ns : -weight_ns;
	if (outer->lead_ns < 0) {
		outer->heir = inner;
		outer->lead_ns = -outer->lead_ns;
	}
}

/** A wait belongs to the innermost line in scope, or failing that function; and to the fixed one.
 */
static void add_wait(struct census *census, const struct board_sample *sample)
{
	uint32_t site = 0;
	for (size_t i = 0; i < sample->depth; i++) {
		for (struct place place = atlas_place(census->atlas, sample->frames[i]);
		     place.function; place = atlas_place(census->atlas, place.outer)) {
			if (place.line == TARGET_FIXED || place.function == TARGET_FIXED)
				count(census,
				      census_import(census, TARGET_WAIT_BIT | TARGET_FIXED, NULL),
				      sample);
			const struct atlas_target *function =
				&census->atlas->targets.items[place.function];
			if (!site && (place.line || function->in_scope))
				site = place.line ? place.line : place.function;
		}
	}
	if (site)
		count(census, census_import(census, TARGET_WAIT_BIT | site, NULL), sample);
}

static bool is_in_kernel(const struct census *census, uint32_t target)
{
	return census->atlas->targets.items[target].kind == TARGET_KERNEL;
}

void census_add(struct census *census, const struct board_sample *sample)
{
	bool has_line = false;
	census->chain.count = 0;
	census->began_at = census->began_at ? census->began_at : sample->time;
	census->latest = sample->time;
	if (sample->flags & SAMPLE_WAIT) {
		add_wait(census, sample);
		return;
	}
	for (size_t i = sample->depth; i-- > 0;) {
		struct place inlined[INLINE_DEPTH_MAX];
		size_t depth = 0;
		for (uint32_t number = sample->frames[i]; number && depth < INLINE_DEPTH_MAX;
		     number = inlined[depth++].outer)
			inlined[depth] = atlas_place(census->atlas, number);
		while (depth-- > 0) {
			count(census, inlined[depth].function, sample);
			count(census, inlined[depth].line, sample);
			has_line |= inlined[depth].line != 0;
		}
	}

	uint32_t extras[STACK_MAX];
	for (size_t i = 0; i < sample->extras; i++) {
		extras[i] =
			census_import(census, sample->frames[sample->depth + i], sample->thread);
		if (is_in_kernel(census, extras[i]))
			count(census, extras[i], sample);
	}

	// A function without a source file, such as _start, may lie outside the real root.
	bool rooted = !has_line;
	for (size_t i = 0; i < census->chain.count; i++) {
		uint32_t target = census->chain.items[i];
		const struct atlas_target *about = &census->atlas->targets.items[target];
		struct tally_of_target *tally = &census->targets.items[target];
		vote(tally, i + 1 < census->chain.count ? census->chain.items[i + 1] : 0,
		     sample->weight_ns);
		if (about->kind == TARGET_FUNCTION && (!rooted || (!i && census->chain.count > 1)))
			tally->root_ns += sample->weight_ns;
		rooted |= about->file != NULL;
	}
	for (size_t i = 0; i < sample->extras; i++)
		count(census, extras[i], sample);
	census->totals.samples++;
	census->totals.cpu_ns += sample->weight_ns;
	census->lines_ns += has_line ? sample->weight_ns : 0;
}

static bool is_candidate(const struct census *census, uint32_t target)
{
	const struct tally_of_target *tally = &census->targets.items[target];
	double cpu = tally->totals.cpu_ns;
	if (tally->totals.samples < SAMPLES_MIN || cpu < SHARE_MIN * census->totals.cpu_ns ||
	    !census->atlas->targets.items[target].in_scope)
		return false;
	enum target_kind kind = census->atlas->targets.items[target].kind;
	if (kind == TARGET_WAIT)
		return cpu > 2 * SHARE_MIN * (double)(census->latest - census->began_at);
	if (kind == TARGET_PROCESS)
		return !census->lasting_only && cpu < EVERYTHING * census->totals.cpu_ns;
	// That a thread or the whole program is worth speeding up is no news.
	if (tally->root_ns > cpu / 2 ||
	    (cpu > EVERYTHING * census->totals.cpu_ns && tally->inner_ns > ALIKE * cpu))
		return false;
	return !tally->heir || tally->lead_ns < (2 * ALIKE - 1) * cpu ||
	       cpu < ALIKE * census->targets.items[tally->heir].totals.cpu_ns;
}

size_t census_candidates(const struct census *census, uint32_t ret[CANDIDATES_MAX])
{
	size_t count = 0;
	for (uint32_t target = 0; target < census->targets.count; target++) {
		if (!is_candidate(census, target))
			continue;
		double cpu = census->targets.items[target].totals.cpu_ns;
		size_t at = count;
		count += count < CANDIDATES_MAX;
		for (; at && census->targets.items[ret[at - 1]].totals.cpu_ns < cpu; at--) {
			if (at < CANDIDATES_MAX)
				ret[at] = ret[at - 1];
		}
		if (at < CANDIDATES_MAX)
			ret[at] = target;
	}
	return count;
}
