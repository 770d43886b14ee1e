/* Options that several commands share. */
#ifndef LEVER_CLI_SHARED_FLAGS_H
#define LEVER_CLI_SHARED_FLAGS_H

#include "cli/shared/command.h"
#include "trace/view.h"

/** --filter and --exclude. `ret` starts zeroed. */
extern const struct flag name_flags[];
struct error *name_flags_read(const struct arguments *arguments, struct name_filter *ret);

/** --from, --until and --thread. `ret` starts zeroed. */
extern const struct flag view_flags[];
struct error *view_flags_read(const struct arguments *arguments, struct view_options *ret);

/** These leave `*ret` alone if the flag was not given. */
struct error *flag_read_ns(const struct arguments *arguments, const char *name, int64_t *ret);
struct error *flag_read_percent(const struct arguments *arguments, const char *name, double *ret);
struct error *flag_read_count(const struct arguments *arguments, const char *name, uint64_t max,
			      uint64_t *ret);

#endif
