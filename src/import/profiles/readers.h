/* The readers of profiles that are lists of stacks, and how each knows its files' first bytes. */
#ifndef LEVER_IMPORT_PROFILES_READERS_H
#define LEVER_IMPORT_PROFILES_READERS_H

#include "import/store.h"

#define PROFILE_LINE_MAX (64u << 20)

/** Lines of "outer;inner COUNT". */
file_kind folded_is_stacks;
store_reader folded_read;

/** pprof's profile.proto. */
file_kind pprof_recognize;
store_reader pprof_read;

/** pprof's older forms, which gperftools still writes: words for CPU time, and text for the rest.
 */
file_kind pprof_is_legacy_cpu, pprof_is_legacy_text;
store_reader pprof_read_legacy_cpu, pprof_read_legacy_text;

#endif
