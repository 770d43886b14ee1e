/* In a lever that was built without the kernel engine. */
#include "causal/experiments/bpf_engine.h"

struct error *kernel_engine_create(struct kernel_engine **ret)
{
	*ret = NULL;
	return error_failed("this lever was built without it; install libbpf-dev and clang, and "
			    "build again");
}

// With no engine, nothing reaches the rest.

void kernel_engine_destroy(struct kernel_engine *engine)
{
	(void)engine;
}

struct board *kernel_engine_board(struct kernel_engine *engine)
{
	(void)engine;
	return NULL;
}

struct error *kernel_engine_start(struct kernel_engine *engine, struct study *study,
				  const struct kernel_options *options, struct strings *environment)
{
	(void)study, (void)options, (void)environment;
	return kernel_engine_create(&engine);
}

void kernel_engine_stop(struct kernel_engine *engine)
{
	(void)engine;
}

struct error *kernel_engine_excuse(struct kernel_engine *engine)
{
	(void)engine;
	return NULL;
}

void kernel_engine_report(struct kernel_engine *engine, struct result *result)
{
	(void)engine, (void)result;
}
