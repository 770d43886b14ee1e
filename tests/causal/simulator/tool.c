#include "tool.h"

#include "../../unit.h"
#include "causal/rules/stage.h"
#include "util/number.h"

#include <math.h>

struct schedule tool;

static const char *const names[CODES] = { "main", "other", "target", "bystander" };
static uint32_t functions[CODES], places[CODES];

// The linker's --wrap puts these in place of the clock and of the sampler's thread.

int64_t __wrap_lvr_monotonic_ns(void)
{
	return machine_clock();
}

struct error *__wrap_sampler_start(struct sampler *sampler)
{
	(void)sampler;
	return NULL;
}

void __wrap_sampler_stop(struct sampler *sampler)
{
	(void)sampler;
}

static int64_t review(void)
{
	struct sampler *sampler = &tool.study.sampler;
	return sampler->review(sampler, sampler->shm->experiments.step);
}

bool tool_is_in(const struct thread *thread, uint32_t target)
{
	return target == functions[thread->code] || target == functions[CODE_MAIN];
}

void tool_take_sample(uint32_t weight_ns, uint8_t flags)
{
	struct sampler *sampler = &tool.study.sampler;
	struct shm_sample sample = {
		.ticket = ++sampler->samples,
		.time = machine.now,
		.weight_ns = weight_ns,
		.stage = stage_number(&sampler->shm->experiments),
		.flags = flags,
		.depth = 2,
		.frames = { places[machine.current->code], places[CODE_MAIN] },
	};
	sampler->take(sampler, &sample);
}

/** What the code index would have made of the program's debug information. */
static void index_code(struct code_index *code, bool fixed)
{
	for (int i = 0; i < CODES; i++) {
		struct code_target function = { .kind = TARGET_FUNCTION,
						.name = (char *)names[i],
						.in_scope = true };
		functions[i] = code_index_add(code, function, fixed && i == CODE_TARGET);
		struct place place = { .function = functions[i] };
		places[i] = intern_number(&code->places, STR_OF(place));
	}
}

static void ignore_experiments(struct study_listener *listener,
			       const struct causal_profile *profile, size_t first)
{
	(void)listener, (void)profile, (void)first;
}

static void ignore_totals(struct study_listener *listener, const struct causal_profile *profile,
			  uint32_t target, struct causal_totals more, int64_t runtime_ns)
{
	(void)listener, (void)profile, (void)target, (void)more, (void)runtime_ns;
}

void tool_run(void (*program)(void), struct study_options options)
{
	static struct study_listener listener = { ignore_experiments, ignore_totals };
	setenv(SAMPLER_VARIABLE, "timer", 1); // Or it would time real interrupts.
	assert_null(schedule_init(&tool, &options, &listener, NULL));
	struct sampler_shm *shm = tool.study.sampler.shm;
	shm->period_ns = (uint32_t)machine.period_ns;
	index_code(&tool.study.sampler.code, options.scope.fixed_function);
	machine.review = review;
	ENGINE(attach, shm);
	for (uint64_t run = 0; run < options.runs; run++) {
		assert_null(schedule_begin_run(&tool, run));
		machine_run(program);
		schedule_end_run(&tool, true);
	}
}

void tool_deinit(void)
{
	schedule_deinit(&tool);
}

struct gain tool_gain(enum code code, enum target_kind kind, double speedup)
{
	const struct causal_profile *profile = &tool.study.profile;
	for (uint32_t i = 0; i < profile->targets.count; i++) {
		const struct causal_target *target = &profile->targets.items[i];
		if (target->kind == kind && strcmp(target->name, names[code]) == 0)
			return gain_estimate(profile, i, 0, speedup);
	}
	return (struct gain){ .value = NAN };
}
