/* The options of `lever record` that trace device work. */
#ifndef LEVER_CLI_GPU_RECORD_H
#define LEVER_CLI_GPU_RECORD_H

#include "base/memory.h"
#include "cli/command.h"
#include "wire/file.h"

extern const struct flag gpu_record_flags[];

/** An agent that cannot work here gets a warning, and the rest is recorded. */
struct error *gpu_record_prepare(const struct arguments *arguments, struct file_options *options,
				 struct strings *environment);

#endif
