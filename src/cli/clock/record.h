/* The options of `lever record` that time Vulkan work. */
#ifndef LEVER_CLI_CLOCK_RECORD_H
#define LEVER_CLI_CLOCK_RECORD_H

#include "base/memory.h"
#include "cli/command.h"
#include "wire/file.h"

extern const struct flag vulkan_record_flags[];

/** If the layer cannot work here, that is a warning, and the rest is recorded. */
struct error *vulkan_record_prepare(const struct arguments *arguments, struct file_options *options,
				    struct strings *environment);

#endif
