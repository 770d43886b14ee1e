/* Keeps what a comparison leaves in proportion: with every event kept, a trace can be 50 MB. */
#ifndef LEVER_COMPILE_RUN_SHRINK_H
#define LEVER_COMPILE_RUN_SHRINK_H

#include "util/error.h"

/** Replace each large NAME.json below `folder` with NAME.json.gz, which Perfetto opens too. */
struct error *build_shrink_traces(const char *folder);

#endif
