#include "../unit.h"
#include "graph/schedule.h"
#include "util/nomalloc/sys.h"

#define NODES_MAX 40
#define LABELS 4

static void wait_for(struct graph *graph, uint32_t from, int64_t ns, uint32_t label)
{
	graph_add_edge(graph, (struct graph_edge){ ns, from, label });
}

static int64_t less_by_label(const struct graph_edge *edge, const void *less)
{
	return ((const int64_t *)less)[edge->label];
}

TEST(a_gain_stops_where_another_path_becomes_the_longest)
{
	// Work of 100 ns and of 70 side by side, and then 5 more.
	CLEANUP(graph_deinit) struct graph graph = { 0 };
	graph_add_moment(&graph, 1000);
	wait_for(&graph, 0, 0, 0);
	graph_add_moment(&graph, 1100);
	wait_for(&graph, 0, 0, 1);
	graph_add_moment(&graph, 1070);
	wait_for(&graph, 1, 0, GRAPH_NONE);
	wait_for(&graph, 2, 0, GRAPH_NONE);
	graph_add_moment(&graph, 1105);

	assert_int_equal(graph_critical_edge(&graph, 3)->from, 1);
	assert_int_equal(graph_critical_edge(&graph, 3)->ns, 5);
	assert_int_equal(graph_gain(&graph, less_by_label, (int64_t[]){ 0, 70 }), 0);
	assert_int_equal(graph_gain(&graph, less_by_label, (int64_t[]){ 20, 0 }), 20);
	assert_int_equal(graph_gain(&graph, less_by_label, (int64_t[]){ 100, 0 }), 35);
	assert_int_equal(graph_gain(&graph, less_by_label, (int64_t[]){ 100, 70 }), 100);
}

TEST(huge_gains_stop_at_the_top)
{
	CLEANUP(graph_deinit) struct graph graph = { 0 };
	graph_add_moment(&graph, 0);
	assert_int_equal(graph_gain(&graph, less_by_label, NULL), 0);
	for (uint32_t i = 0; i < 5; i++) {
		wait_for(&graph, i, 0, 0);
		graph_add_moment(&graph, GRAPH_NS_MAX);
	}
	assert_int_equal(graph_gain(&graph, less_by_label, (int64_t[]){ INT64_MAX }), GRAPH_NS_MAX);
}

/** The longest of all paths from the start to `node`, by trying each. */
static int64_t longest_path(const struct graph *graph, uint32_t node, const int64_t *less)
{
	int64_t longest = node ? INT64_MIN : 0;
	for (uint32_t i = graph_first_edge(graph, node); i < graph->edge_ends.items[node]; i++) {
		const struct graph_edge *edge = &graph->edges.items[i];
		int64_t length = longest_path(graph, edge->from, less) + edge->ns -
				 (edge->label == GRAPH_NONE ? 0 : less[edge->label]);
		longest = GREATER(longest, length);
	}
	return longest;
}

TEST(random_graphs_have_the_longest_paths_that_trying_all_finds)
{
	for (uint64_t round = 0; round < 500; round++) {
		uint64_t seed = round;
		CLEANUP(graph_deinit) struct graph graph = { 0 };
		const int64_t none[LABELS] = { 0 };
		uint32_t node = graph_add_moment(&graph, 500);
		for (unsigned left = 1 + random_below(&seed, 14); left; left--) {
			for (unsigned edges = 1 + random_below(&seed, 3); edges; edges--) {
				uint32_t from = random_below(&seed, node + 1);
				uint32_t label = random_below(&seed, LABELS + 1);
				wait_for(&graph, from, random_below(&seed, 30),
					 label == LABELS ? GRAPH_NONE : label);
			}
			// Clocks disagree, so a node may seem to come before what it waited for.
			int64_t time = VECTOR_LAST(&graph.times) + random_below(&seed, 20) - 4;
			node = graph_add_moment(&graph, time);
			assert_int_equal(longest_path(&graph, node, none), time - 500);
		}

		int64_t span = longest_path(&graph, node, none), walked = 0, less[LABELS];
		for (uint32_t at = node; at; at = graph_critical_edge(&graph, at)->from)
			walked += graph_critical_edge(&graph, at)->ns;
		assert_int_equal(walked, span);
		for (int i = 0; i < LABELS; i++)
			less[i] = random_below(&seed, 10);
		assert_int_equal(graph_gain(&graph, less_by_label, less),
				 span - longest_path(&graph, node, less));
	}
}

TEST(tasks_share_workers_and_a_circle_never_runs)
{
	// 0 waits for 1 and 2, which took 30 and 20. 3 and 4 wait for each other.
	CLEANUP(graph_deinit) struct graph graph = { 0 };
	wait_for(&graph, 1, 0, GRAPH_NONE);
	wait_for(&graph, 2, 0, GRAPH_NONE);
	for (uint32_t node = 0; node < 5; node++) {
		if (node >= 3)
			wait_for(&graph, 7 - node, 0, GRAPH_NONE);
		graph_add_node(&graph, 0);
	}
	CLEANUP(graph_schedule_deinit) struct graph_schedule schedule;
	graph_schedule_init(&schedule, &graph);
	for (int node = 0; node < 5; node++)
		schedule.durations[node] = (int64_t[]){ 5, 30, 20, 1000, 1000 }[node];

	assert_int_equal(graph_schedule_run(&schedule, 1), 55);
	assert_int_equal(graph_schedule_run(&schedule, 2), 35);
	assert_int_equal(schedule.last, 0);
	assert_int_equal(schedule.held_by[0], 1);
	assert_int_equal(schedule.held_by[1], GRAPH_NONE);

	schedule.doubled = 1;
	schedule.durations[1] = 15;
	assert_int_equal(graph_schedule_run(&schedule, 1), 55);
	assert_int_equal(graph_schedule_run(&schedule, 2), 40);
	assert_int_equal(graph_schedule_run(&schedule, 3), 25);
}

static bool is_ready(const struct graph *graph, uint32_t node, const int64_t *ends, int64_t now)
{
	for (uint32_t i = graph_first_edge(graph, node); i < graph->edge_ends.items[node]; i++) {
		if (ends[graph->edges.items[i].from] > now)
			return false;
	}
	return ends[node] == INT64_MAX;
}

/** Step through time, and look at every task before each start. */
static int64_t run_naively(const struct graph *graph, const int64_t *durations, size_t workers)
{
	int64_t ends[NODES_MAX], now = 0, last = 0;
	for (int node = 0; node < NODES_MAX; node++)
		ends[node] = INT64_MAX;
	for (size_t started = 0; started < graph->times.count;) {
		size_t busy = 0;
		uint32_t next = GRAPH_NONE, instant = GRAPH_NONE;
		for (uint32_t node = 0; node < graph->times.count; node++) {
			busy += ends[node] > now && ends[node] != INT64_MAX;
			if (!is_ready(graph, node, ends, now))
				continue;
			if (!durations[node])
				instant = node;
			if (next == GRAPH_NONE ||
			    graph->times.items[node] < graph->times.items[next])
				next = node;
		}
		next = instant != GRAPH_NONE ? instant : busy < workers ? next : GRAPH_NONE;
		if (next == GRAPH_NONE) {
			now++;
			continue;
		}
		ends[next] = now + durations[next];
		last = GREATER(last, ends[next]);
		started++;
	}
	return last;
}

TEST(random_graphs_take_as_long_as_a_naive_simulation_says)
{
	for (uint64_t round = 0; round < 300; round++) {
		uint64_t seed = round;
		unsigned count = random_below(&seed, NODES_MAX + 1), level[NODES_MAX];
		for (unsigned node = 0; node < count; node++)
			level[node] = random_below(&seed, 8);
		CLEANUP(graph_deinit) struct graph graph = { 0 };
		for (unsigned node = 0; node < count; node++) {
			for (unsigned edges = random_below(&seed, 6); edges; edges--) {
				uint32_t from = random_below(&seed, count);
				if (level[from] < level[node])
					wait_for(&graph, from, 0, GRAPH_NONE);
			}
			graph_add_node(&graph, random_below(&seed, 10));
		}
		CLEANUP(graph_schedule_deinit) struct graph_schedule schedule;
		graph_schedule_init(&schedule, &graph);
		for (unsigned node = 0; node < count; node++)
			schedule.durations[node] = random_below(&seed, 6);

		for (size_t workers = 1; workers <= 4; workers++)
			assert_int_equal(graph_schedule_run(&schedule, workers),
					 run_naively(&graph, schedule.durations, workers));
		int64_t length = graph_schedule_run(&schedule, SIZE_MAX), chain = 0;
		for (uint32_t at = schedule.last; at != GRAPH_NONE; at = schedule.held_by[at])
			chain += schedule.durations[at];
		assert_int_equal(length, run_naively(&graph, schedule.durations, SIZE_MAX));
		assert_int_equal(chain, length);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_gain_stops_where_another_path_becomes_the_longest),
		cmocka_unit_test(huge_gains_stop_at_the_top),
		cmocka_unit_test(random_graphs_have_the_longest_paths_that_trying_all_finds),
		cmocka_unit_test(tasks_share_workers_and_a_circle_never_runs),
		cmocka_unit_test(random_graphs_take_as_long_as_a_naive_simulation_says),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
