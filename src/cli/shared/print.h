/* Results go to stdout; everything else goes to stderr. */
#ifndef LEVER_CLI_SHARED_PRINT_H
#define LEVER_CLI_SHARED_PRINT_H

#include "cli/shared/command.h"
#include "export/render.h"

enum print_format { PRINT_TABLE, PRINT_CSV, PRINT_JSON, PRINT_MARKDOWN };

struct print_options {
	enum print_format format;
	size_t top;
	const char *table; // The only one wanted, or NULL.
	bool on_stderr; // As stdout is a profiled program's. It is set apart by empty lines.
	/** Instead of render_terminal(), if it is set. */
	void (*draw)(struct out *out, const struct result *result, const struct terminal *terminal);
};

/** --format, --top and --table. */
extern const struct flag print_flags[];
struct error *print_flags_read(const struct arguments *arguments, struct print_options *ret);

/** Print the tables, then the warnings. */
struct error *print_result(struct result *result, const struct print_options *options);
void print_warnings(const struct result *result);

/** "lever: " and a line on stderr, with anything that a terminal would act on escaped. */
void say(const char *pattern, ...) __attribute__((format(printf, 1, 2)));

/** Make a write past the limit on file size fail, instead of ending lever. */
void survive_file_size_limit(void);

#endif
