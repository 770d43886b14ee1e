/* The options of `lever record` that time Vulkan work. */
#ifndef LEVER_GPU_COMMANDS_RECORD_VULKAN_H
#define LEVER_GPU_COMMANDS_RECORD_VULKAN_H

#include "cli/shared/command.h"
#include "format/file.h"
#include "util/memory.h"

extern const struct flag vulkan_record_flags[];

/** If the layer cannot work here, that is a warning, and the rest is recorded. */
struct error *vulkan_record_prepare(const struct arguments *arguments, struct file_options *options,
				    struct strings *environment);

#endif
