#include "causal/experiments/schedule.h"

#include <math.h>
#include <sys/prctl.h>

// A trial is three stages: one for the program to settle, then two halves that are measured.
#define TRIAL_STAGES 3
#define LENGTH_MIN_NS (40 * NS_PER_MS)
#define LENGTH_MAX_NS (400 * NS_PER_MS)
#define LENGTHS_PER_RUN 250 // Trials grow with the run, up to that maximum.
#define STRETCH_MAX 32
#define REVIEW_NS (20 * NS_PER_MS)
#define POLL_NS 400000
#define LEAD_PERIOD_MAX_NS (100 * NS_PER_MS)
#define STUCK_NS NS_PER_S
#define FOREVER (INT64_MAX / 4)
#define SINGLE_RUN_SAMPLES 30
// A single run counts if it was sped up for all but one part in this many.
#define SINGLE_RUN_MISSED_PARTS 20
#define COLD_RUNS_MIN 5 // With this many, the first only warms the caches.

static struct experiment_shm *experiments_of(const struct schedule *schedule)
{
	return &schedule->study.sampler.shm->experiments;
}

static struct trial *trial_at(struct schedule *schedule, uint64_t index)
{
	return &schedule->trials[index % TRIALS_AHEAD];
}

static void take(struct sampler *sampler, const struct shm_sample *sample)
{
	struct schedule *schedule = CONTAINER_OF(sampler, struct schedule, study.sampler);
	struct trial *during = NULL;
	for (uint64_t i = schedule->first; i < schedule->end; i++) {
		if (schedule->study.options.end_to_end ||
		    sample->stage - trial_at(schedule, i)->first_stage - 1 < TRIAL_STAGES - 1)
			during = trial_at(schedule, i);
	}
	study_sample(&schedule->study, sample, during);
	load_watch_sample(&schedule->load, sample->tid, sample->time,
			  sample->flags & SAMPLE_WAIT ? 0 : sample->weight_ns);
}

static bool is_named(const struct experiment_shm *experiments, uint32_t point)
{
	return LOAD(&experiments->point_names[point].ready);
}

static uint32_t profile_point(struct schedule *schedule, uint32_t point)
{
	const struct experiment_shm *experiments = experiments_of(schedule);
	AUTO_FREE char *name = format("%.*s", LABEL_MAX - 1, experiments->point_names[point].text);
	return causal_add_point(&schedule->study.profile, name,
				experiments->points[point].kind == POINT_LATENCY);
}

/** The virtual time that requests had spent in flight, shifted as `load` is, and wrapping. */
static uint64_t load_at(const struct snapshot *snapshot, uint32_t point)
{
	uint64_t word = snapshot->points[point].load;
	int64_t in_flight = (int64_t)(word << (64 - LOAD_COUNT_BITS)) >> (64 - LOAD_COUNT_BITS);
	return word - (uint64_t)in_flight +
	       ((uint64_t)in_flight * (uint64_t)(snapshot->time - snapshot->delay)
		<< LOAD_COUNT_BITS);
}

static double load_between(const struct snapshot *from, const struct snapshot *to, uint32_t point)
{
	const struct point *a = &from->points[point], *b = &to->points[point];
	if (!b->polled)
		return (double)((int64_t)(load_at(to, point) - load_at(from, point)) >>
				LOAD_COUNT_BITS);
	// Delay is earned in the target, so it comes off the requests that were in flight at the
	// samples there.
	double hit_ns = (double)b->hit_ns - (double)a->hit_ns;
	double in_flight =
		hit_ns > 0 ? ((double)b->hit_load_ns - (double)a->hit_load_ns) / hit_ns : 0;
	return (double)b->polled_ns - (double)a->polled_ns -
	       in_flight * ((double)to->delay - (double)from->delay);
}

static double virtual_ns(const struct snapshot *from, const struct snapshot *to)
{
	return (double)to->time - (double)from->time - ((double)to->delay - (double)from->delay);
}

static void read_snapshots(struct schedule *schedule, struct trial *trial,
			   const struct snapshot *from, const struct snapshot *to)
{
	trial->duration_ns = virtual_ns(from, to);
	trial->delay_ns = (double)to->delay - (double)from->delay;
	trial->unseen_ns = (double)to->unseen_ns - (double)from->unseen_ns;
	trial->dropped_ns = (double)to->dropped_ns - (double)from->dropped_ns;
	trial->displaced_ns =
		load_watch_take(&schedule->load) * fmax((double)to->time - (double)from->time, 0);
	for (uint32_t i = 0; i < POINTS_MAX && !schedule->study.options.end_to_end; i++) {
		const struct point *a = &from->points[i], *b = &to->points[i];
		if (!is_named(experiments_of(schedule), i) || !b->departures)
			continue;
		VECTOR_PUSH(
			&trial->readings,
			(struct causal_reading){
				.point = profile_point(schedule, i),
				.unaligned = i != experiments_of(schedule)
							  ->stages[trial->first_stage % STAGES_MAX]
							  .point,
				.probe_ns = schedule->study.probe_ns[i],
				.visits = (double)(b->departures - a->departures),
				.arrivals = (double)(b->arrivals - a->arrivals),
				.load_ns =
					b->kind == POINT_LATENCY ? load_between(from, to, i) : 0 });
	}
}

/** Lengthen the trials if their two halves keep differing in the same direction. */
static void note_drift(struct schedule *schedule, const struct snapshot *snapshots[3],
		       uint32_t point)
{
	double visits[2], ns[2];
	for (int half = 0; half < 2; half++) {
		visits[half] = (double)(snapshots[half + 1]->points[point].departures -
					snapshots[half]->points[point].departures);
		ns[half] = virtual_ns(snapshots[half], snapshots[half + 1]);
	}
	double first = visits[0] * ns[1], second = visits[1] * ns[0];
	if (first <= 0 || second <= 0)
		return;
	double drift = log(first / second), count = ++schedule->drifts;
	double mean = (schedule->drift_sum += drift) / count;
	double variance = (schedule->drift_squares += drift * drift) / count - mean * mean;
	if (count >= 10 && fabs(mean) > 0.02 && mean * mean * (count - 1) > 16 * variance) {
		schedule->stretch = fmin(schedule->stretch * 2, STRETCH_MAX);
		schedule->drift_sum = schedule->drift_squares = schedule->drifts = 0;
	}
}

static void conclude(struct schedule *schedule, struct trial *trial)
{
	const struct experiment_shm *experiments = experiments_of(schedule);
	const struct snapshot *snapshots[3];
	for (uint32_t i = 0; i < 3; i++)
		snapshots[i] = &experiments->snapshots[(trial->first_stage + 1 + i) % STAGES_MAX];
	read_snapshots(schedule, trial, snapshots[0], snapshots[2]);

	// A baseline stands for all the work since the one before it, which is `cycle` times its
	// own.
	uint32_t point = experiments->stages[trial->first_stage % STAGES_MAX].point;
	double cycle = 0;
	if (point < POINTS_MAX && trial->is_baseline) {
		uint64_t all = 0, own = 0;
		for (uint32_t i = 0; i < POINTS_MAX; i++) {
			all += snapshots[2]->points[i].departures;
			own += snapshots[2]->points[i].departures -
			       snapshots[0]->points[i].departures;
		}
		cycle = own ? fmin((double)(all - schedule->cycle_visits) / (double)own, 16) : 2;
		cycle = schedule->cycle_visits ? cycle : 1;
		schedule->cycle_visits = all;
	} else if (point < POINTS_MAX) {
		note_drift(schedule, snapshots, point);
	}
	study_conclude(&schedule->study, trial, cycle);
}

static double period_of(const struct pace *pace)
{
	return pace->visits > pace->first_visits ?
		       (double)(pace->last_at - pace->first_at) /
			       (double)(pace->visits - pace->first_visits) :
		       INFINITY;
}

static void watch_paces(struct schedule *schedule, int64_t now)
{
	for (uint32_t i = 0; i < POINTS_MAX; i++) {
		struct pace *pace = &schedule->paces[i];
		uint64_t visits = LOAD(&experiments_of(schedule)->points[i].departures);
		if (visits == pace->visits)
			continue;
		if (pace->first_at) {
			pace->gap_ns = fmax(pace->gap_ns * 0.8, (double)(now - pace->last_at));
		} else {
			pace->first_at = now;
			pace->first_visits = visits;
		}
		pace->visits = visits;
		pace->last_at = now;
	}
}

/**
 * The point that stages end at. It is the rarest of those that are frequent enough, because one
 * visit more or less matters most to that one.
 */
static uint32_t lead_point(const struct schedule *schedule, int64_t now)
{
	uint32_t lead = POINTS_MAX;
	double best = -INFINITY;
	for (uint32_t i = 0; i < POINTS_MAX; i++) {
		const struct pace *pace = &schedule->paces[i];
		double period = period_of(pace);
		if (!is_named(experiments_of(schedule), i) || !isfinite(period) ||
		    (double)(now - pace->last_at) > 4 * pace->gap_ns + NS_PER_S / 4.0)
			continue;
		double merit = period <= LEAD_PERIOD_MAX_NS ? period : -period;
		if (merit > best) {
			best = merit;
			lead = i;
		}
	}
	return lead;
}

static struct trial *add_trial(struct schedule *schedule, struct trial trial)
{
	struct trial *slot = trial_at(schedule, schedule->end++);
	trial.number = ++schedule->study.trials;
	trial.first_stage = schedule->planned;
	*slot = trial;
	return slot;
}

static struct stage stage_for(struct schedule *schedule, const struct trial *trial)
{
	return (struct stage){
		.target = study_shm_target(&schedule->study, trial->target),
		// The least speedup earns nothing, but has the engine keep its accounts.
		.speedup = trial->accounted ? 1 : (uint32_t)lround(trial->speedup * WHOLE),
		.point = POINTS_MAX,
	};
}

static void plan_trial(struct schedule *schedule, struct trial trial, uint32_t point, int64_t now)
{
	struct experiment_shm *experiments = experiments_of(schedule);
	struct stage stage = stage_for(schedule, add_trial(schedule, trial));
	double length = fmin(
		fmax((double)(now - schedule->study.began_at) / LENGTHS_PER_RUN, LENGTH_MIN_NS),
		LENGTH_MAX_NS);
	length = schedule->study.options.length_ns ?
			 (double)schedule->study.options.length_ns :
			 fmax(length, LENGTH_MIN_NS * schedule->stretch);
	if (!trial.target && !schedule->study.finished)
		length = REVIEW_NS;
	double gap = point < POINTS_MAX ? schedule->paces[point].gap_ns : 0;
	stage.point = point;

	for (int i = 0; i < TRIAL_STAGES; i++) {
		stage.forgives = !i;
		stage.visits = !i && gap < LEAD_PERIOD_MAX_NS ? 2 : 1;
		stage.length_ns =
			(int64_t)(i ? length / 2 : length / (schedule->stretch > 1 ? 1 : 4));
		stage.limit_ns = stage.length_ns +
				 (int64_t)(3 * gap / fmax(1 - trial.speedup, 0.1)) + REVIEW_NS;
		experiments->stages[schedule->planned++ % STAGES_MAX] = stage;
	}
	STORE(&experiments->planned, schedule->planned);
}

static void plan(struct schedule *schedule, int64_t now)
{
	struct trial trial = { 0 };
	uint32_t point = lead_point(schedule, now);
	bool chosen = point < POINTS_MAX && study_choose(&schedule->study, true, &trial);
	if (point < POINTS_MAX)
		schedule->study.lead_point = profile_point(schedule, point);
	struct trial baseline = { .target = trial.target, .is_baseline = true };
	baseline.accounted = chosen && trial.speedup > 0 && schedule->baselines++ % 2;
	plan_trial(schedule, baseline, point, now);
	if (chosen)
		plan_trial(schedule, trial, point, now);
}

/** A thread that died while ending a stage would hold it for ever. */
static void unstick(struct schedule *schedule, uint32_t step, int64_t now)
{
	schedule->stuck_since = step % 2 == 0	      ? 0 :
				schedule->stuck_since ? schedule->stuck_since :
							now;
	if (step % 2 && now - schedule->stuck_since > STUCK_NS)
		SWAP_IF(&experiments_of(schedule)->step, step, step - 1);
}

static void poll_points(struct schedule *schedule, int64_t now)
{
	struct experiment_shm *experiments = experiments_of(schedule);
	if (!schedule->polled_at)
		prctl(PR_SET_TIMERSLACK, 1);
	for (struct point *point = experiments->points;
	     schedule->polled_at && point < experiments->points + POINTS_MAX; point++) {
		if (LOAD(&point->polled))
			FETCH_ADD(&point->polled_ns,
				  (LOAD(&point->arrivals) - LOAD(&point->departures)) *
					  (uint64_t)(now - schedule->polled_at));
	}
	schedule->polled_at = now;
}

/** A single run is a baseline or an experiment at random, unless the user has said which. */
static double single_run_speedup(const struct study *study)
{
	if (study->options.fixed_speedup >= 0)
		return study->options.fixed_speedup;
	return study->run % 2 ? chooser_speedups[study->run / 2 % SPEEDUPS] : 0;
}

/** A single run has no earlier one to find targets in, so it draws one when the first turn up. */
static void start_single_run(struct schedule *schedule, int64_t now)
{
	struct study *study = &schedule->study;
	struct trial *trial = trial_at(schedule, schedule->first);
	uint32_t candidates[CANDIDATES_MAX];
	size_t count = trial->target || study->sampler.samples < SINGLE_RUN_SAMPLES ?
			       0 :
			       sample_counts_candidates(&study->counts, candidates);
	if (!count)
		return;
	trial->target = candidates[(study->run >> 8) % count];
	schedule->target_found_at = now;
	experiments_of(schedule)->stages[(schedule->planned - 1) % STAGES_MAX] =
		stage_for(schedule, trial);
}

static int64_t review(struct sampler *sampler, uint32_t step)
{
	struct schedule *schedule = CONTAINER_OF(sampler, struct schedule, study.sampler);
	int64_t now = lvr_monotonic_ns(), rest = REVIEW_NS;
	load_watch_poll(&schedule->load, now);
	if (schedule->study.options.end_to_end) {
		if (schedule->study.options.runs == 1)
			start_single_run(schedule, now);
		return rest;
	}
	if (LOAD(&experiments_of(schedule)->any_polled)) {
		poll_points(schedule, now);
		// Random, so that polls do not fall in step with the program's requests.
		rest = POLL_NS / 2 +
		       (int64_t)((uint64_t)now * 0x9e3779b97f4a7c15ull >> 32) % POLL_NS;
		if (now - schedule->reviewed_at < REVIEW_NS && !LOAD(&sampler->stopping))
			return rest;
	}
	schedule->reviewed_at = now;
	watch_paces(schedule, now);
	unstick(schedule, step, now);

	uint32_t stage = LESSER(step / 2, schedule->planned - 1);
	for (; schedule->first < schedule->end &&
	       trial_at(schedule, schedule->first)->first_stage + TRIAL_STAGES <= stage;
	     schedule->first++) {
		conclude(schedule, trial_at(schedule, schedule->first));
		trial_deinit(trial_at(schedule, schedule->first));
	}
	if (schedule->planned - stage <= TRIAL_STAGES &&
	    schedule->end - schedule->first + 2 <= TRIALS_AHEAD)
		plan(schedule, now);
	study_write_totals(&schedule->study, false);
	return rest;
}

static void take_snapshot(const struct experiment_shm *experiments, struct snapshot *ret)
{
	ret->time = lvr_monotonic_ns();
	ret->delay = LOAD(&experiments->delays.most);
	ret->unseen_ns = LOAD(&experiments->unseen_ns);
	ret->dropped_ns = LOAD(&experiments->dropped_ns);
}

/** With the program gone, the tool moves on to a stage itself. */
static void jump_to(struct schedule *schedule, struct stage stage, int64_t due)
{
	struct experiment_shm *experiments = experiments_of(schedule);
	experiments->stages[schedule->planned % STAGES_MAX] = stage;
	STORE(&experiments->due, due);
	STORE(&experiments->limit, due);
	STORE(&experiments->step, 2 * schedule->planned++);
	STORE(&experiments->planned, schedule->planned);
}

static void drop_trials(struct schedule *schedule)
{
	for (; schedule->first < schedule->end; schedule->first++)
		trial_deinit(trial_at(schedule, schedule->first));
}

static void plan_whole_run(struct schedule *schedule, uint64_t run)
{
	struct study *study = &schedule->study;
	struct trial trial = { .is_baseline = true };
	bool cold = study->options.runs >= COLD_RUNS_MIN;
	if (study->options.runs == 1) {
		trial = (struct trial){ .target = study->fixed,
					.speedup = single_run_speedup(study) };
	} else if (schedule->next_run.target) {
		trial = schedule->next_run;
		schedule->next_run.target = 0;
	} else if (run + 1 < study->options.runs &&
		   study_choose(study, false, &schedule->next_run)) {
		trial.target = schedule->next_run.target;
		trial.accounted = schedule->next_run.speedup > 0 && schedule->baselines++ % 2;
	}
	schedule->discards_run = cold && !run;
	study->lead_point = causal_add_point(&study->profile, END_TO_END, false);
	jump_to(schedule, stage_for(schedule, add_trial(schedule, trial)), FOREVER);
}

struct error *schedule_begin_run(struct schedule *schedule, uint64_t run)
{
	if (schedule->study.options.end_to_end)
		plan_whole_run(schedule, run);
	else
		jump_to(schedule, (struct stage){ .point = POINTS_MAX }, 0);
	struct error *err = sampler_start(&schedule->study.sampler);
	take_snapshot(experiments_of(schedule), &schedule->run_start);
	return err;
}

static void conclude_whole_run(struct schedule *schedule, const struct snapshot *end)
{
	struct study *study = &schedule->study;
	struct trial *trial = trial_at(schedule, schedule->first);
	read_snapshots(schedule, trial, &schedule->run_start, end);
	VECTOR_PUSH(&trial->readings,
		    (struct causal_reading){ .point = study->lead_point, .visits = 1 });
	if (study->options.runs == 1) {
		trial->number = 0;
		int64_t missed = schedule->target_found_at ?
					 schedule->target_found_at - schedule->run_start.time :
					 0;
		if (!sample_counts_target(&study->counts, trial->target)->totals.samples ||
		    missed > (end->time - schedule->run_start.time) / SINGLE_RUN_MISSED_PARTS)
			return;
	}
	// In a few runs, the first has to be a baseline for a target that it has only just found.
	if (!trial->target && trial->number == 1 && study_choose(study, false, &schedule->next_run))
		trial->target = schedule->next_run.target;
	if (trial->target || trial->is_baseline)
		study_conclude(study, trial, 1);
}

void schedule_end_run(struct schedule *schedule, bool succeeded)
{
	struct study *study = &schedule->study;
	AUTO_FREE struct snapshot *end = allocate(1, sizeof(*end));
	take_snapshot(experiments_of(schedule), end);
	sampler_stop(&study->sampler);
	if (study->options.end_to_end && succeeded && !schedule->discards_run)
		conclude_whole_run(schedule, end);

	// Whatever was under way was cut off, and what is left of the program runs on undisturbed.
	drop_trials(schedule);
	jump_to(schedule, (struct stage){ .point = POINTS_MAX }, FOREVER);
	if (!study->options.end_to_end) {
		study->trials++;
		study->last_target = 0;
		schedule->cycle_visits = 0;
		schedule->polled_at = 0;
	}
	study_write_totals(study, true);
}

uint64_t schedule_visits(const struct schedule *schedule)
{
	uint64_t visits = 0;
	for (uint32_t i = 0; i < POINTS_MAX; i++)
		visits += LOAD(&experiments_of(schedule)->points[i].departures);
	return visits;
}

struct error *schedule_init(struct schedule *schedule, const struct study_options *options,
			    struct study_listener *listener, struct sampler_shm *shm)
{
	*schedule = (struct schedule){ .stretch = 1 };
	struct error *err = study_init(&schedule->study, options, listener, shm);
	schedule->study.sampler.take = take;
	schedule->study.sampler.review = review;
	return err;
}

void schedule_deinit(struct schedule *schedule)
{
	drop_trials(schedule);
	study_deinit(&schedule->study);
}
