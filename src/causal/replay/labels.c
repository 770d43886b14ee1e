#include "causal/replay/labels.h"

#include "trace/activity/stack.h"
#include "util/nomalloc/identity.h"
#include "util/number.h"

#include <math.h>

// In sampling periods:
#define OWN_MIX_MIN 16 // A stretch this long goes by its own samples.
#define SHARED_MIX_MIN 6 // Stretches that add up to this much need no others.
#define PURE_SAMPLES_MIN 4 // All in one function, they set a stretch apart.

struct likeness {
	uint32_t thread, role;
	uint32_t from_site, to_site;
	uint32_t length; // Its power of 2.
	uint32_t function; // That all its samples were in, or 0.
	uint32_t unique; // Nonzero for one that is like no other.
};

struct group {
	uint64_t key;
	struct likeness likeness;
	double ns;
	uint32_t label;
};

/** The ways of being alike, from the closest. */
enum closeness { SAME_IN_ALL, SAME_THREAD, SAME_LENGTH, SAME_CALLS, SAME_ROLE, ANY, CLOSENESSES };

static uint64_t key_of(struct likeness likeness, enum closeness closeness)
{
	if (closeness == SAME_THREAD || closeness >= SAME_CALLS)
		likeness.length = likeness.function = 0;
	if (closeness >= SAME_LENGTH)
		likeness.thread = 0;
	if (closeness >= SAME_ROLE)
		likeness.from_site = likeness.to_site = 0;
	if (closeness == ANY)
		likeness.role = 0;
	return hash_identity(&likeness, sizeof(likeness), 0);
}

void labeller_begin(struct labeller *labeller, struct model *model)
{
	double ns = 0, count = 0;
	for (size_t i = 0; i < model->recording.threads.count; i++) {
		const struct thread *thread = &model->recording.threads.items[i];
		for (size_t j = 0; j < thread->samples.count; j++)
			ns += (double)thread->samples.items[j].ns;
		count += (double)thread->samples.count;
	}
	*labeller =
		(struct labeller){ .model = model, .period_ns = count ? ns / count : NS_PER_MS };
	labeller_context(labeller, (struct context){ .kind = CONTEXT_LEVER });
}

uint32_t labeller_context(struct labeller *labeller, struct context context)
{
	return intern_number(&labeller->model->contexts, STR_OF(context));
}

static uint32_t add_to_group(struct labeller *labeller, struct likeness likeness, double ns)
{
	struct group *group =
		MAP_ADD(&labeller->groups, struct group, key_of(likeness, SAME_IN_ALL));
	must(group);
	group->likeness = likeness;
	group->ns += ns;
	return FIRST_LABEL + (uint32_t)(group - MAP_ROWS(&labeller->groups, struct group));
}

static uint32_t only_function(const struct catalog *catalog, const struct stretch *stretch)
{
	uint32_t found = 0;
	for (size_t i = 0; stretch->sample_count >= PURE_SAMPLES_MIN && i < stretch->sample_count;
	     i++) {
		uint32_t own = stack_own_part(catalog, stretch->samples[i].stack);
		if (i && found != catalog_frame(catalog, own)->function)
			return 0;
		found = catalog_frame(catalog, own)->function;
	}
	return found;
}

uint32_t labeller_add_stretch(struct labeller *labeller, const struct stretch *stretch)
{
	const struct recording *recording = &labeller->model->recording;
	struct likeness likeness = { .thread = stretch->thread,
				     .role = recording->threads.items[stretch->thread].role,
				     .from_site = stretch->from_site,
				     .to_site = stretch->to_site };
	if (stretch->ns >= OWN_MIX_MIN * labeller->period_ns) {
		likeness.unique = labeller->groups.count + 1;
	} else {
		likeness.length = (uint32_t)ilogb(stretch->ns + 1);
		likeness.function = only_function(recording->catalog, stretch);
	}
	uint32_t label = add_to_group(labeller, likeness, stretch->ns);
	for (const struct thread_sample *sample = stretch->samples;
	     sample < stretch->samples + stretch->sample_count; sample++) {
		if (sample->context != NONE)
			VECTOR_PUSH(&labeller->seen,
				    (struct charge){ label, sample->context, (double)sample->ns });
	}
	return label;
}

uint32_t labeller_add_wait(struct labeller *labeller, uint32_t context, double ns)
{
	struct likeness likeness = { .thread = NONE, .unique = context + 1 };
	uint32_t label = add_to_group(labeller, likeness, ns);
	VECTOR_PUSH(&labeller->seen, (struct charge){ label, context, ns });
	return label;
}

/**
 * Pool the groups that have no label yet, and label the pools that are large enough. That goes by
 * their time and not by their samples, so that no code is favoured for having been sampled.
 */
static void pool_groups(struct labeller *labeller, enum closeness closeness)
{
	struct model *model = labeller->model;
	struct group *groups = MAP_ROWS(&labeller->groups, struct group);
	CLEANUP(lvr_map_deinit) struct map pools = { 0 };
	for (uint32_t i = 0; i < labeller->groups.count; i++) {
		if (groups[i].label)
			continue;
		struct group *pool =
			MAP_ADD(&pools, struct group, key_of(groups[i].likeness, closeness));
		must(pool);
		pool->ns += groups[i].ns;
	}
	for (uint32_t i = 0; i < labeller->groups.count; i++) {
		const struct likeness *likeness = &groups[i].likeness;
		struct group *pool = groups[i].label ? NULL :
						       MAP_FIND(&pools, struct group,
								key_of(*likeness, closeness));
		if (!pool || (pool->ns < SHARED_MIX_MIN * labeller->period_ns && closeness != ANY &&
			      !likeness->unique && !likeness->function))
			continue;
		if (!pool->label) {
			pool->label = (uint32_t)model->label_ns.count;
			VECTOR_PUSH(&model->label_ns, pool->ns);
		}
		groups[i].label = pool->label;
	}
}

struct charge_row {
	uint64_t key;
	struct charge charge;
};

/** Divide each label's time among contexts as its samples were. */
static void make_charges(struct labeller *labeller)
{
	struct model *model = labeller->model;
	const struct group *groups = MAP_ROWS(&labeller->groups, struct group);
	AUTO_FREE double *sampled_ns = allocate(model->label_ns.count, sizeof(double));
	CLEANUP(lvr_map_deinit) struct map rows = { 0 };
	for (size_t i = 0; i < labeller->seen.count; i++) {
		struct charge seen = labeller->seen.items[i];
		seen.label = groups[seen.label - FIRST_LABEL].label;
		sampled_ns[seen.label] += seen.ns;
		struct charge_row *row = MAP_ADD(&rows, struct charge_row,
						 (uint64_t)seen.label << 32 | seen.context);
		must(row);
		seen.ns += row->charge.ns;
		row->charge = seen;
	}
	for (uint32_t i = 0; i < intern_count(&model->contexts); i++)
		VECTOR_PUSH(&model->context_ns, 0);
	for (uint32_t i = 0; i < rows.count; i++) {
		struct charge charge = MAP_ROWS(&rows, struct charge_row)[i].charge;
		charge.ns *= model->label_ns.items[charge.label] / sampled_ns[charge.label];
		model->context_ns.items[charge.context] += charge.ns;
		VECTOR_PUSH(&model->charges, charge);
	}
}

void labeller_finish(struct labeller *labeller)
{
	struct model *model = labeller->model;
	while (model->label_ns.count < FIRST_LABEL)
		VECTOR_PUSH(&model->label_ns, 0);
	for (enum closeness closeness = 0; closeness < CLOSENESSES; closeness++)
		pool_groups(labeller, closeness);
	const struct group *groups = MAP_ROWS(&labeller->groups, struct group);
	for (size_t i = 0; i < model->script.steps.count; i++) {
		struct step *step = &model->script.steps.items[i];
		if (step->label >= FIRST_LABEL)
			step->label = groups[step->label - FIRST_LABEL].label;
		else
			model->label_ns.items[step->label] += step->ns;
	}
	make_charges(labeller);
	lvr_map_deinit(&labeller->groups);
	free(labeller->seen.items);
}
