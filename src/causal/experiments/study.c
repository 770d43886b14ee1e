#include "causal/experiments/study.h"

#include "util/nomalloc/hash.h"
#include "util/nomalloc/out.h"
#include "util/progress.h"
#include "util/units.h"

#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define CANNOT_LEAD 0.2 // Of the highest ceiling.
#define RUNNING_NS (150 * NS_PER_MS)
#define TOTALS_EVERY_NS (2 * NS_PER_S)
#define SOURCE_TEXT_MAX 200
// At a speedup of 0, all delay is the engine's own cost, which it times and takes off the clock. It
// cannot time all of that cost. The rest is taken to be up to this share as much.
#define UNTIMED_KERNEL 0.4
#define UNTIMED_USER 0.1

struct error *study_init(struct study *study, const struct study_options *options,
			 struct study_listener *listener, struct sampler_shm *shm)
{
	*study = (struct study){ .options = *options, .listener = listener };
	struct error *err = sampler_init(&study->sampler, options->scope, shm);
	if (err)
		return err;
	struct experiment_shm *experiments = &study->sampler.shm->experiments;
	study->counts.code = &study->sampler.code;
	study->run = lvr_hash(&study->sampler.shm->id, sizeof(uint64_t), 0) >> 16;
	study->began_at = study->written_at = lvr_monotonic_ns();

	for (size_t i = 0; options->progress_zones && i < options->progress_zones->count; i++) {
		const char *name = options->progress_zones->items[i];
		experiments
			->zone_is_progress[lvr_experiments_zone(experiments, name, strlen(name)) %
					   ZONES_MAX] = 1;
	}
	if (options->scope.fixed_line.file || options->scope.fixed_function)
		study->fixed = TARGET_FIXED;
	if (options->fixed_zone) {
		uint32_t zone = lvr_experiments_zone(experiments, options->fixed_zone,
						     strlen(options->fixed_zone));
		study->fixed = sample_counts_import(&study->counts, zone | TARGET_ZONE_BIT, NULL);
	}
	if (options->fixed_wait)
		study->fixed = sample_counts_import(&study->counts, TARGET_FIXED | TARGET_WAIT_BIT,
						    options->fixed_wait);
	return NULL;
}

void study_fix(struct study *study, enum target_kind kind, const char *name)
{
	study->fixed =
		code_index_add(&study->sampler.code,
			       (struct code_target){ kind, (char *)name, .in_scope = true }, true);
}

void study_deinit(struct study *study)
{
	sampler_deinit(&study->sampler);
	sample_counts_deinit(&study->counts);
	causal_profile_deinit(&study->profile);
	free(study->contenders.items);
}

void trial_deinit(struct trial *trial)
{
	free(trial->exposures.items);
	free(trial->readings.items);
}

/** What a line of source says, without its indentation; or NULL. */
static char *read_source(const char *path, uint32_t line)
{
	struct stat status;
	FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
	AUTO_FREE char *text = NULL;
	size_t capacity = 0;
	while (file && line && getline(&text, &capacity, file) >= 0)
		line--;
	if (file)
		fclose(file);
	if (line || !text)
		return NULL;
	struct str rest = str_from(text + strspn(text, " \t"));
	rest.size = strcspn(rest.data, "\r\n");
	return format("%.*s", (int)lvr_utf8_shorten(rest, SOURCE_TEXT_MAX), rest.data);
}

/** The target's number in the profile. */
static uint32_t profile_target(struct study *study, uint32_t target)
{
	struct target_count *tally = sample_counts_target(&study->counts, target);
	if (tally->in_profile)
		return tally->in_profile - 1;
	const struct code_target *about = &study->sampler.code.targets.items[target];
	AUTO_FREE char *source = about->file ? format("%s:%u", about->file, about->line) : NULL;
	uint32_t number =
		causal_add_target(&study->profile, about->kind,
				  about->kind == TARGET_LINE ? source : about->name, source);
	if (number == study->contenders.count) {
		struct contender contender = { 0 };
		for (size_t i = 0; i < SPEEDUPS; i++)
			contender.gains[i].value = contender.gains[i].noise = NAN;
		VECTOR_PUSH(&study->contenders, contender);
		if (about->file)
			study->profile.targets.items[number].text =
				read_source(about->file, about->line);
	}
	tally->in_profile = number + 1;
	return number;
}

uint32_t study_shm_target(struct study *study, uint32_t target)
{
	uint32_t shm_target = sample_counts_target(&study->counts, target)->shm_target;
	return shm_target ? shm_target : target;
}

/** A candidate that is known to gain too little to matter is tried only if all are such. */
static void apply_ceilings(const struct study *study, const uint32_t *numbers,
			   struct contender *contenders, size_t count)
{
	const struct ceilings *ceilings = &study->options.ceilings;
	double gains[CANDIDATES_MAX], most = 0;
	for (size_t i = 0; i < count; i++) {
		uint32_t known = lvr_intern_find(
			&ceilings->names, str_from(study->profile.targets.items[numbers[i]].name));
		gains[i] = known == INTERN_NONE ? NAN : ceilings->gains.items[known];
		contenders[i].reach = fmin(contenders[i].reach, gains[i] / RANKING_SPEEDUP);
		most = contenders[i].eligible ? fmax(most, gains[i]) : most;
	}
	for (size_t i = 0; i < count; i++)
		contenders[i].eligible &= !(gains[i] < CANNOT_LEAD * most);
}

bool study_choose(struct study *study, bool only_running, struct trial *ret)
{
	struct sample_counts *counts = &study->counts;
	uint32_t candidates[CANDIDATES_MAX] = { study->fixed };
	size_t count = study->fixed ?
			       sample_counts_target(counts, study->fixed)->totals.samples > 0 :
			       sample_counts_candidates(counts, candidates);
	int64_t now = lvr_monotonic_ns();
	struct contender contenders[CANDIDATES_MAX];
	uint32_t numbers[CANDIDATES_MAX];
	for (size_t i = 0; i < count; i++) {
		uint32_t number = numbers[i] = profile_target(study, candidates[i]);
		const struct target_count *tally = sample_counts_target(counts, candidates[i]);
		contenders[i] = study->contenders.items[number];
		// Pauses lower its share of the real time, so its share of all samples may be the
		// better guess.
		contenders[i].reach =
			fmin(fmax(tally->totals.cpu_ns / (double)(now - study->began_at),
				  tally->totals.cpu_ns / counts->totals.cpu_ns),
			     1);
		contenders[i].eligible =
			study->fixed || !only_running || now - tally->seen_at < RUNNING_NS;
	}
	apply_ceilings(study, numbers, contenders, count);

	struct choice choice;
	bool any_speedup = study->options.fixed_speedup < 0;
	if (!chooser_pick(contenders, count, any_speedup ? SPEEDUPS : 1, &choice))
		return false;
	ret->target = candidates[choice.contender];
	ret->speedup_index = choice.speedup;
	ret->speedup =
		any_speedup ? chooser_speedups[choice.speedup] : study->options.fixed_speedup;
	study->contenders.items[profile_target(study, ret->target)].tried[choice.speedup]++;
	return true;
}

void study_sample(struct study *study, const struct shm_sample *sample, struct trial *trial)
{
	sample_counts_add(&study->counts, sample);
	if (trial && !(sample->flags & SAMPLE_WAIT))
		trial->all_cpu_ns += sample->weight_ns;
	for (size_t i = 0; trial && i < study->counts.chain.count; i++) {
		uint32_t target = study->counts.chain.items[i];
		if (trial->is_baseline || target == trial->target)
			VECTOR_PUSH(&trial->exposures,
				    (struct exposure){ target, sample->weight_ns });
	}
}

static void list_under(struct study *study, const struct trial *trial, uint32_t target)
{
	double untimed = study->sampler.shm->experiments.in_kernel ? UNTIMED_KERNEL : UNTIMED_USER;
	struct experiment experiment = {
		.target = profile_target(study, target),
		.speedup = trial->speedup,
		.run = study->run,
		.number = trial->number,
		.duration_ns = trial->duration_ns,
		.delay_ns = trial->delay_ns,
		.unseen_ns = trial->unseen_ns,
		.displaced_ns = trial->displaced_ns,
		.all_cpu_ns = trial->all_cpu_ns,
		.untimed_ns = trial->accounted ? trial->delay_ns * untimed : 0,
		.accounted = trial->accounted,
	};
	for (size_t i = 0; i < trial->exposures.count; i++) {
		if (trial->exposures.items[i].target == target) {
			experiment.samples++;
			experiment.cpu_ns += trial->exposures.items[i].weight_ns;
		}
	}
	causal_add_experiment(&study->profile, experiment);
	for (size_t i = 0; i < trial->readings.count; i++)
		causal_add_reading(&study->profile, trial->readings.items[i]);
}

static void show_leader(const struct study *study)
{
	const struct contender *contenders = study->contenders.items;
	size_t leader = SIZE_MAX;
	for (size_t i = 0; i < study->contenders.count; i++) {
		if (isfinite(contenders[i].gains[0].value) &&
		    (leader == SIZE_MAX ||
		     contenders[i].gains[0].value > contenders[leader].gains[0].value))
			leader = i;
	}
	const struct causal_target *target =
		leader == SIZE_MAX ? NULL : &study->profile.targets.items[leader];
	const char *slash =
		target && target->kind == TARGET_LINE ? strrchr(target->name, '/') : NULL;
	AUTO_FREE char *verb =
		format("%lu tried%s%s", study->finished, target ? "; best " : "",
		       target ? show_change(contenders[leader].gains[0].value).text : "");
	progress_step(verb, slash ? slash + 1 : target ? target->name : "", 0);
}

void study_conclude(struct study *study, const struct trial *trial, double cycle)
{
	struct causal_profile *profile = &study->profile;
	size_t first = profile->experiments.count;
	if (trial->is_baseline) {
		// Time whose samples were dropped is no evidence that a target was not running.
		double sampled =
			trial->dropped_ns > 0 ?
				trial->all_cpu_ns / (trial->all_cpu_ns + trial->dropped_ns) :
				1;
		study->counts.totals.undisturbed_ns += trial->duration_ns * cycle * sampled;
		for (size_t i = 0; i < trial->exposures.count; i++)
			sample_counts_target(&study->counts, trial->exposures.items[i].target)
				->totals.undisturbed_ns +=
				trial->exposures.items[i].weight_ns * cycle;
		if (study->last_target && study->last_target != trial->target)
			list_under(study, trial, study->last_target);
	}
	if (trial->target)
		list_under(study, trial, trial->target);
	study->last_target = trial->is_baseline ? 0 : trial->target;
	if (first < profile->experiments.count)
		study->listener->experiments(study->listener, profile, first);
	if (trial->is_baseline)
		return;

	study->finished++;
	uint32_t number = profile_target(study, trial->target);
	// So that a profile cut short by kill -9 has the target's source and share.
	if (!profile->targets.items[number].totals.samples)
		study_write_totals(study, true);
	struct contender *contender = &study->contenders.items[number];
	uint32_t tried = contender->tried[trial->speedup_index];
	if (study->lead_point < profile->points.count && (tried < 64 || tried % 16 == 0))
		contender->gains[trial->speedup_index] =
			gain_estimate(profile, number, study->lead_point, trial->speedup);
	show_leader(study);
}

static struct causal_totals take_new(const struct causal_totals *totals,
				     struct causal_totals *written)
{
	struct causal_totals more = { totals->samples - written->samples,
				      totals->cpu_ns - written->cpu_ns,
				      totals->undisturbed_ns - written->undisturbed_ns,
				      totals->probe_ns - written->probe_ns,
				      totals->probed_ns - written->probed_ns,
				      totals->waited_ns - written->waited_ns,
				      totals->locking_ns - written->locking_ns,
				      totals->colliding_ns - written->colliding_ns };
	*written = *totals;
	return more;
}

void study_write_totals(struct study *study, bool now)
{
	struct sample_counts *counts = &study->counts;
	int64_t time = lvr_monotonic_ns(), since = time - study->written_at;
	if (!study->profile.experiments.count ||
	    (!now && since < GREATER(TOTALS_EVERY_NS, (time - study->began_at) / 10)))
		return;
	study->written_at = time;
	for (size_t i = 0; i < study->profile.targets.count; i++)
		study->profile.targets.items[i].whole = counts->totals;
	study->listener->totals(study->listener, &study->profile, UINT32_MAX,
				take_new(&counts->totals, &counts->written), since);
	for (uint32_t target = 0; target < counts->targets.count; target++) {
		struct target_count *tally = &counts->targets.items[target];
		if (!tally->in_profile ||
		    (tally->totals.samples == tally->written.samples &&
		     tally->totals.undisturbed_ns == tally->written.undisturbed_ns))
			continue;
		struct causal_target *listed = &study->profile.targets.items[tally->in_profile - 1];
		listed->totals = tally->totals;
		free(listed->process);
		listed->process = *tally->process ? format("%s", tally->process) : NULL;
		study->listener->totals(study->listener, &study->profile, tally->in_profile - 1,
					take_new(&tally->totals, &tally->written), 0);
	}
}
