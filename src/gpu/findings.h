#ifndef LEVER_GPU_FINDINGS_H
#define LEVER_GPU_FINDINGS_H

#include "gpu/devices.h"
#include "gpu/replay.h"

/** The table "findings": what is wasted, by kind and line, with its fix. */
void gpu_tabulate_findings(const struct gpu_replay *replay, const struct op_memory *memory,
			   size_t top, struct result *result);

#endif
