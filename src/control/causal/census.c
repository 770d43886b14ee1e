#include "control/causal/census.h"

#define SHARE_MIN 0.01
#define SAMPLES_MIN 5
#define ALIKE 0.9
#define EVERYTHING 0.95
#define INLINE_DEPTH_MAX 64

void census_deinit(struct census *census)
{
	free(census->targets.items);
	free(census->chain.items);
}

struct tally_of_target *census_target(struct census *census, uint32_t target)
{
	while (census->targets.count <= target)
		VECTOR_PUSH(&census->targets, (struct tally_of_target){ 0 });
	return &census->targets.items[target];
}

uint32_t census_zone(struct census *census, uint32_t zone)
{
	const struct lab *lab = &census->atlas->board->lab;
	zone %= ZONES_MAX;
	if (!census->zones[zone] && LOAD(&lab->zone_names[zone].ready)) {
		AUTO_FREE char *name = format("%.*s", LABEL_MAX - 1, lab->zone_names[zone].text);
		census->zones[zone] = atlas_name(census->atlas, TARGET_ZONE_KIND, name,
						 !lab->zone_is_progress[zone]);
		census_target(census, census->zones[zone])->zone = zone | TARGET_ZONE;
	}
	return census->zones[zone];
}

/** Returns whether it is new to this sample. */
static bool count(struct census *census, uint32_t target, const struct board_sample *sample)
{
	const struct atlas_target *about = &census->atlas->targets.items[target];
	if (!target ||
	    (!about->in_scope && target != TARGET_FIXED && about->kind != TARGET_ZONE_KIND))
		return false;
	struct tally_of_target *tally = census_target(census, target);
	if (tally->last_sample == sample->ticket)
		return false;
	tally->last_sample = sample->ticket;
	tally->totals.samples++;
	tally->totals.cpu_ns += sample->weight_ns;
	tally->seen_at = sample->time;
	VECTOR_PUSH(&census->chain, target);
	return true;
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

void census_add(struct census *census, const struct board_sample *sample)
{
	bool has_line = false;
	census->chain.count = 0;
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
	for (size_t i = 0; i < sample->zones; i++) {
		uint32_t zone = sample->frames[sample->depth + i];
		if (zone)
			count(census, census_zone(census, zone), sample);
	}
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
