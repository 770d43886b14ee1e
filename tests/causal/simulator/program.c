#include "program.h"

#include "tool.h"

#define SPIN_NS 3000

struct program program;

double program_cost(void)
{
	return program.latency_ns ? (double)program.latency_ns / (double)program.visits :
				    (double)(program.last_visit - program.first_visit) /
					    (double)(program.visits - 1);
}

bool more_rounds(void)
{
	return machine.now < program.until;
}

static int64_t time_of(enum code code, int us)
{
	int64_t ns = (int64_t)us * (900 + machine_random(201));
	return code == CODE_TARGET ? (int64_t)((double)ns * (1 - program.real_speedup)) : ns;
}

void target(int us)
{
	machine_work(CODE_TARGET, time_of(CODE_TARGET, us));
}

void other(int us)
{
	machine_work(CODE_OTHER, time_of(CODE_OTHER, us));
}

void bystander(int us)
{
	machine_work(CODE_BYSTANDER, time_of(CODE_BYSTANDER, us));
}

static struct call begin_call(struct call call)
{
	machine.current->site = call.site;
	ENGINE(call, call);
	return call;
}

void program_give(uint32_t site, int semaphore, int kind)
{
	int *count = &program.semaphores[semaphore];
	struct call call = begin_call((struct call){ site, count, NULL, kind });
	if (!machine_wake(count))
		++*count;
	ENGINE(returned, call);
}

void program_take(uint32_t site, int semaphore, int kind)
{
	int *count = &program.semaphores[semaphore];
	struct call call = begin_call((struct call){ site, NULL, count, kind });
	while (kind == CALL_SPINS && !*count)
		machine_work(CODE_OTHER, SPIN_NS);
	if (*count)
		--*count;
	else
		machine_block(count);
	ENGINE(returned, call);
}

void program_barrier(uint32_t site, int threads)
{
	int *arrived = &program.at_barrier;
	struct call call = begin_call((struct call){ site, arrived, arrived, CALL_BLOCKS });
	if (++*arrived < threads) {
		machine_block(arrived);
	} else {
		*arrived = 0;
		while (machine_wake(arrived))
			;
	}
	ENGINE(returned, call);
}

void program_sleep(uint32_t site, enum code code, int us, int kind)
{
	machine.current->code = code;
	struct call call = begin_call((struct call){ .site = site, .kind = kind });
	machine_sleep(time_of(code, us));
	ENGINE(returned, call);
}

static void tell_tool(uint32_t site, enum visit kind, bool by_coz)
{
	struct experiment_shm *experiments = &tool.study.sampler.shm->experiments;
	uint32_t number = lvr_experiments_point(
		experiments, kind == VISIT_PROGRESS ? POINT_THROUGHPUT : POINT_LATENCY, "p", 1);
	struct point *point = &experiments->points[number];
	if (by_coz) {
		point->polled = experiments->any_polled = 1;
		++*(kind == VISIT_BEGIN ? &point->arrivals : &point->departures);
	} else {
		machine.current->site = site;
		ENGINE(visit, site, number, kind);
	}
}

void program_visit(uint32_t site, enum visit kind, bool by_coz)
{
	if (program.profiled)
		tell_tool(site, kind, by_coz);
	if (kind == VISIT_BEGIN) {
		program.request_began = machine.now;
		return;
	}
	program.latency_ns += kind == VISIT_END ? machine.now - program.request_began : 0;
	program.first_visit = program.visits++ ? program.first_visit : machine.now;
	program.last_visit = machine.now;
}
