/* In a lever that was built without the kernel engine. */
#include "causal/experiments/bpf_engine.h"
#include "profile/engine.h"

struct error *bpf_engine_create(struct bpf_engine **ret)
{
	*ret = NULL;
	return error_failed(KERNEL_ENGINE_ABSENT);
}

// With no engine, nothing reaches the rest.

void bpf_engine_destroy(struct bpf_engine *engine)
{
	(void)engine;
}

struct sampler_shm *bpf_engine_shm(struct bpf_engine *engine)
{
	(void)engine;
	return NULL;
}

struct error *bpf_engine_start(struct bpf_engine *engine, struct study *study,
			       const struct bpf_engine_options *options,
			       struct strings *environment)
{
	(void)study, (void)options, (void)environment;
	return bpf_engine_create(&engine);
}

void bpf_engine_stop(struct bpf_engine *engine)
{
	(void)engine;
}

uint64_t bpf_engine_dropped(const struct bpf_engine *engine)
{
	(void)engine;
	return 0;
}

struct error *bpf_engine_diagnose(struct bpf_engine *engine)
{
	(void)engine;
	return NULL;
}

void bpf_engine_report(struct bpf_engine *engine, struct result *result)
{
	(void)engine, (void)result;
}
