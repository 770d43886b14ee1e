/* Each way in which a run's figures explain that it has no experiments. */
#include "../unit.h"
#include "causal/experiments/refusal.h"
#include "util/nomalloc/sys.h"

#include <string.h>

/** Three busy seconds, with nothing wrong. Each case changes what its cause would. */
static const struct run_facts sound = {
	.outcome = { .command = "app",
		     .runs = 1,
		     .longest_ns = 3 * NS_PER_S,
		     .cpu_ns = 3 * NS_PER_S },
	.samples = 3000,
	.sampled_ns = 3 * NS_PER_S,
	.visits = 1000,
	.visited_ns = 3 * NS_PER_S,
	.has_target = true,
};

static void expect(struct run_facts facts, const char *words)
{
	struct error *err = refusal_of_sampling(&facts);
	err = err ? err : refusal_of_run(&facts);
	if (!strstr(err->message, words))
		fail_msg("'%s' lacks '%s'", err->message, words);
	error_destroy(err);
}

TEST(a_short_run_is_blamed_on_what_ended_it)
{
	struct run_facts facts = sound;
	facts.outcome.longest_ns = 50 * NS_PER_MS;
	expect(facts, "the run was too short, with 1,000 visits");
	facts.outcome.runs = 10;
	expect(facts, "each run was too short, with 100 visits");
	facts.outcome.ending = ENDED_BY_DURATION;
	expect(facts, "--duration ran out after 50.0 ms");
	facts.outcome.ending = ENDED_BY_USER;
	expect(facts, "interrupted after 50.0 ms");
	facts.outcome.ending = ENDED_BY_FAILURE;
	facts.outcome.status = 3;
	expect(facts, "app failed, with status 3");
	facts.outcome.ending = ENDED_ITSELF;
	facts.outcome.command = NULL;
	expect(facts, "the processes ended after 50.0 ms");
}

TEST(a_long_run_is_not_called_short)
{
	struct run_facts facts = sound;
	expect(facts, "did not run for long enough while progress points were being visited");
	facts.has_target = false;
	expect(facts, "no line or function in scope has 1%");
	facts.samples = 2;
	facts.sampled_ns = facts.outcome.cpu_ns = 2 * NS_PER_MS;
	expect(facts, "mostly waited or had no core, with 2.00 ms of CPU time in 3.00 s");
	facts.visited_ns = NS_PER_MS;
	expect(facts, "came in one burst");
	facts.visits = 3;
	expect(facts, "only 3 visits in 3.00 s");
	facts.experiment_ns = 2 * NS_PER_S;
	expect(facts, "with --experiment-time 2.00 s, the first takes about 6.00 s");
}

TEST(missing_samples_are_not_called_idleness)
{
	struct run_facts facts = sound;
	facts.has_target = false;
	facts.samples = 2;
	facts.sampled_ns = 2 * NS_PER_MS;
	expect(facts, "only 2.00 ms of the command's 3.00 s of CPU time could be sampled");
	facts.in_kernel = true;
	facts.outcome.dropped_samples = 2998;
	expect(facts, "2,998 of 3,000 samples were dropped");
}

TEST(whole_runs)
{
	struct run_facts facts = sound;
	facts.end_to_end = true;
	expect(facts, "a single run had gone too far");
	facts.outcome.runs = 2;
	expect(facts, "it took 2 runs to find a target");
	facts.outcome.ending = ENDED_BY_DURATION;
	expect(facts, "--duration ran out during run 2");
	facts.outcome.ending = ENDED_BY_USER;
	expect(facts, "interrupted during run 2");
	facts.outcome.ending = ENDED_BY_FAILURE;
	expect(facts, "only runs that succeed");
	facts.outcome =
		(struct run_outcome){ .command = "app", .runs = 2, .longest_ns = NS_PER_MS };
	facts.has_target = false;
	facts.samples = 1;
	expect(facts, "too short to be sampled");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_short_run_is_blamed_on_what_ended_it),
		cmocka_unit_test(a_long_run_is_not_called_short),
		cmocka_unit_test(missing_samples_are_not_called_idleness),
		cmocka_unit_test(whole_runs),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
