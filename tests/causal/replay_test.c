/* Properties of the replay, on seeded recordings: sound ones, cut-off ones and nonsense. */
#include "causal/replay/study.h"
#include "trace/activity/sources.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define THREADS 4
#define FUNCTIONS 3
#define START NS_PER_S
#define PERIOD_NS 1000

struct made {
	struct catalog catalog;
	struct activity_list list;
	uint32_t tracks[THREADS], stacks[FUNCTIONS];
	int64_t clocks[THREADS], function_ns[FUNCTIONS];
	uint64_t seed;
};

static const char *const names[FUNCTIONS] = { "first", "second", "third" };

static uint32_t pick(struct made *made, uint32_t count)
{
	made->seed = made->seed * 6364136223846793005u + 1442695040888963407u;
	return (uint32_t)(made->seed >> 33) % count;
}

static void made_init(struct made *made, uint64_t seed)
{
	*made = (struct made){ .seed = seed };
	struct catalog *catalog = &made->catalog;
	must(lvr_catalog_init(catalog));
	uint32_t process = lvr_catalog_add_process(catalog, (struct process){ .pid = 1 });
	for (int i = 0; i < THREADS; i++)
		made->tracks[i] = lvr_catalog_add_track(
			catalog, (struct track){ .tid = i + 1, .process = process });
	for (int i = 0; i < FUNCTIONS; i++) {
		struct site site = { .name = lvr_catalog_add_string(catalog, str_from(names[i])) };
		made->stacks[i] = lvr_catalog_add_frame(
			catalog,
			(struct stack_frame){ .function = lvr_catalog_add_site(catalog, site),
					      .flags = FRAME_OWN });
	}
}

static void made_deinit(struct made *made)
{
	activity_list_deinit(&made->list);
	lvr_catalog_deinit(&made->catalog);
}

static void add(struct made *made, uint32_t thread, struct activity event)
{
	event.track = made->tracks[thread];
	event.time = START + made->clocks[thread];
	activity_list_add(&made->list, &event);
}

static void work(struct made *made, uint32_t thread)
{
	uint32_t function = pick(made, FUNCTIONS);
	for (uint32_t samples = 1 + pick(made, 20); samples--;) {
		made->clocks[thread] += PERIOD_NS;
		made->function_ns[function] += PERIOD_NS;
		add(made, thread,
		    (struct activity){ .kind = ACTIVITY_SAMPLE,
				       .ns = PERIOD_NS,
				       .stack = made->stacks[function] });
	}
}

/** A call that cannot end before `until`. */
static void call(struct made *made, uint32_t thread, struct sync sync, int64_t until,
		 enum wait_kind kind)
{
	int64_t ns = GREATER(until - made->clocks[thread], 0);
	made->clocks[thread] += ns;
	if (ns)
		add(made, thread,
		    (struct activity){
			    .kind = ACTIVITY_WAIT,
			    .ns = ns,
			    .wait = { .kind = kind, .object = sync.object, .waker = NO_TRACK } });
	add(made, thread, (struct activity){ .kind = ACTIVITY_SYNC, .ns = ns, .sync = sync });
}

/** Threads that work, pass a semaphore's posts to each other, and meet at a barrier. */
static void make_sound(struct made *made, uint32_t threads)
{
	for (uint32_t i = 0; i < threads; i++)
		add(made, i,
		    (struct activity){ .kind = ACTIVITY_THREAD_START,
				       .start = { i ? made->tracks[0] : NO_TRACK } });
	for (int round = 0; round < 40; round++) {
		uint32_t from = pick(made, threads), to = pick(made, threads);
		uint64_t semaphore = 10 + from * THREADS + to;
		work(made, from);
		call(made, from, (struct sync){ .op = SYNC_POST, .object = semaphore }, 0, 0);
		call(made, to, (struct sync){ .op = SYNC_TAKE, .object = semaphore },
		     made->clocks[from], WAIT_SEMAPHORE);
		work(made, to);
		if (round % 8 != 7)
			continue;
		int64_t last = 0;
		for (uint32_t i = 0; i < threads; i++)
			last = GREATER(last, made->clocks[i]);
		for (uint32_t i = 0; i < threads; i++)
			call(made, i,
			     (struct sync){ .op = SYNC_BARRIER, .object = 1, .limit = threads },
			     last, WAIT_BARRIER);
	}
	for (uint32_t i = 0; i < threads; i++)
		add(made, i, (struct activity){ .kind = ACTIVITY_THREAD_END });
}

static void study(struct made *made, const struct whatif_options *options, struct replay_study *ret)
{
	struct trace trace = { .path = "made up", .activity = activity_list_finish(&made->list) };
	trace.activity->facts.cores = THREADS;
	assert_null(replay_study_run(ret, &trace, &made->catalog, options));
}

static struct whatif_options speed_up(int function, double speedup)
{
	return (struct whatif_options){
		.choices = { { REPLAY_FUNCTION, names[function], speedup } }, .choice_count = 1
	};
}

static void no_speedup_gives_the_recorded_time(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < 100; seed++) {
		CLEANUP(made_deinit) struct made made;
		CLEANUP(replay_study_deinit) struct replay_study result;
		struct whatif_options options = speed_up(0, 0);
		made_init(&made, seed);
		make_sound(&made, 1 + seed % THREADS);
		study(&made, &options, &result);
		assert_int_equal(llround(result.curves.items->trials->outcomes[READING_LIKELY].ns),
				 made.clocks[0]);
	}
}

static void a_serial_program_gains_what_its_target_loses(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < 100; seed++) {
		CLEANUP(made_deinit) struct made made;
		CLEANUP(replay_study_deinit) struct replay_study result;
		double speedup = (double)(seed + 1) / 100;
		struct whatif_options options = speed_up((int)(seed % FUNCTIONS), speedup);
		made_init(&made, seed);
		make_sound(&made, 1);
		study(&made, &options, &result);
		double lost = speedup * (double)made.function_ns[seed % FUNCTIONS] /
			      (double)made.clocks[0];
		assert_true(fabs(curve_estimate(&result, result.curves.items, 0, 0).gain - lost) <
			    1e-5);
	}
}

static void gains_grow_and_stay_within_the_time_taken_out(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < 100; seed++) {
		CLEANUP(made_deinit) struct made made;
		CLEANUP(replay_study_deinit) struct replay_study result;
		struct whatif_options options = speed_up(1, NAN);
		made_init(&made, seed);
		make_sound(&made, THREADS);
		study(&made, &options, &result);
		double before = 0;
		for (size_t i = 0; i < SPEEDUPS; i++) {
			struct estimate estimate =
				curve_estimate(&result, result.curves.items, i, 0);
			assert_true(estimate.gain >= before - 1e-6 && estimate.gain > 0);
			assert_true(estimate.gain <=
				    trial_bound(&result.replayer, &result.curves.items->trials[i]) +
					    1e-6);
			assert_true(estimate.low < estimate.gain && estimate.gain < estimate.high);
			before = estimate.gain;
		}
	}
}

/** Answer from some of the events. False if the replay deadlocked, and had to be run in order. */
static bool answer(struct made *made, int64_t until, uint32_t loss_in_100)
{
	struct activity_list whole = made->list;
	made->list = (struct activity_list){ 0 };
	FOR_EACH_ACTIVITY(event, activity_list_finish(&whole), ACTIVITY_ALL)
	{
		if (event->time <= until && pick(made, 100) >= loss_in_100)
			activity_list_add(&made->list, event);
	}
	activity_list_deinit(&whole);
	CLEANUP(replay_study_deinit) struct replay_study result;
	CLEANUP(result_deinit) struct result tables = { 0 };
	struct whatif_options options = { 0 };
	study(made, &options, &result);
	replay_study_tabulate(&result, &tables);
	// An answer has gains, or says why not.
	size_t rows = table_rows(result_table(&tables, "curves"));
	assert_true(result.doubts.refusal ? !rows && tables.warnings.count :
					    rows || !result.curves.count);
	return !result.replayer.unchanged.outcomes[READING_LIKELY].was_ordered;
}

static void a_recording_that_is_cut_off_or_has_holes_is_answered(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < 200; seed++) {
		CLEANUP(made_deinit) struct made made;
		made_init(&made, seed);
		make_sound(&made, THREADS);
		int64_t until = START + made.clocks[0] / 2 + pick(&made, (uint32_t)made.clocks[0]);
		bool has_holes = seed % 2;
		assert_true(answer(&made, until, has_holes ? 10 : 0) || has_holes);
	}
}

static int64_t pick_number(struct made *made)
{
	const int64_t numbers[] = { 0, 1, 1, 2, 3, 100, -1, INT64_MAX, INT64_MIN };
	return numbers[pick(made, ARRAY_SIZE(numbers))];
}

static struct activity make_nonsense(struct made *made, uint32_t first_op, uint32_t ops)
{
	uint32_t peer = pick(made, THREADS + 2), object = pick(made, 4);
	struct activity event = { .kind = pick(made, 3) ? ACTIVITY_SYNC :
							  pick(made, ACTIVITY_KINDS),
				  .ns = pick(made, 3000),
				  .stack = made->stacks[pick(made, FUNCTIONS)] };
	if (event.kind == ACTIVITY_SYNC)
		event.sync = (struct sync){ .object = object,
					    .other = pick(made, 4),
					    .amount = pick_number(made),
					    .limit = pick_number(made),
					    .op = first_op + pick(made, ops),
					    .peer = peer,
					    .failed = !pick(made, 8) };
	else if (event.kind == ACTIVITY_WAIT)
		event.wait = (struct wait){ .in_line_ns = pick_number(made),
					    .object = object,
					    .kind = pick(made, WAIT_KINDS + 1),
					    .waker = peer,
					    .unfinished = !pick(made, 8) };
	else if (event.kind == ACTIVITY_THREAD_START)
		event.start.creator = peer;
	else if (event.kind == ACTIVITY_THREAD_END)
		event.end = (struct thread_end){ pick_number(made), pick(made, 2) };
	else if (event.kind == ACTIVITY_LOCK_SUM)
		event.lock = (struct lock_sum){ .object = object,
						.count = pick_number(made),
						.wait_ns = pick_number(made) };
	return event;
}

static void nonsense_gets_an_answer_or_a_refusal(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < 1500; seed++) {
		CLEANUP(made_deinit) struct made made;
		made_init(&made, seed);
		// A few kinds of call at a time, so that they come together in ways that mean
		// something.
		uint32_t ops = seed % 3 ? 6 : SYNC_OPS + 1,
			 first_op = pick(&made, SYNC_OPS + 2 - ops);
		for (int i = 0; i < 200; i++) {
			uint32_t thread = pick(&made, THREADS);
			made.clocks[thread] += (int64_t)pick(&made, 4) * 1000;
			add(&made, thread, make_nonsense(&made, first_op, ops));
		}
		answer(&made, INT64_MAX, 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_speedup_gives_the_recorded_time),
		cmocka_unit_test(a_serial_program_gains_what_its_target_loses),
		cmocka_unit_test(gains_grow_and_stay_within_the_time_taken_out),
		cmocka_unit_test(a_recording_that_is_cut_off_or_has_holes_is_answered),
		cmocka_unit_test(nonsense_gets_an_answer_or_a_refusal),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
