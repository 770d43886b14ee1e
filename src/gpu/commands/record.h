/* The options of `lever record` that trace device work. */
#ifndef LEVER_GPU_COMMANDS_RECORD_H
#define LEVER_GPU_COMMANDS_RECORD_H

#include "cli/shared/command.h"
#include "format/file.h"
#include "util/memory.h"

extern const struct flag gpu_record_flags[], vulkan_record_flags[];

/** An agent that cannot work here gets a warning, and the rest is recorded. */
struct error *gpu_record_prepare(const struct arguments *arguments, struct file_options *options,
				 struct strings *environment);

#endif
