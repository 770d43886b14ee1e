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

/** --duration, in which a bare number is seconds. INT64_MAX if it was not given. */
struct error *flag_read_duration(const struct arguments *arguments, int64_t *ret);

/** Starts zeroed; free `items` when done. */
struct pid_list {
	pid_t *items;
	size_t count, capacity;
};

/** Each --pid once. They are of other processes, which are running. */
struct error *flag_read_pids(const struct arguments *arguments, struct pid_list *ret);

#endif
