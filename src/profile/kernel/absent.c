/* In a lever that was built without the kernel engines. */
#include "profile/engine.h"
#include "profile/kernel/recorder.h"

struct error *kernel_recorder_create(struct kernel_recorder **ret)
{
	*ret = NULL;
	return error_failed(KERNEL_ENGINE_ABSENT);
}

// With no recorder, nothing reaches the rest.

void kernel_recorder_destroy(struct kernel_recorder *recorder)
{
	(void)recorder;
}

struct error *kernel_recorder_start(struct kernel_recorder *recorder, struct kernel_options options)
{
	(void)options;
	return kernel_recorder_create(&recorder);
}

void kernel_recorder_poll(struct kernel_recorder *recorder, int64_t *until)
{
	(void)recorder, (void)until;
}

void kernel_recorder_stop(struct kernel_recorder *recorder)
{
	(void)recorder;
}

void kernel_recorder_finish(struct kernel_recorder *recorder, struct result *result)
{
	(void)recorder, (void)result;
}
