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
	/** Instead of render_terminal(), if it is set. */
	void (*draw)(struct out *out, const struct result *result, const struct terminal *terminal);
};

/** --format, --top and --table. */
extern const struct flag print_flags[];
struct error *print_flags_read(const struct arguments *arguments, struct print_options *ret);

/** Print the tables, then the warnings. */
struct error *print_result(struct result *result, const struct print_options *options);
void print_warnings(const struct result *result);

/** For a command that runs others, and wants their answers for itself. */
struct diversion {
	void (*take_result)(struct diversion *diversion, const struct result *result);
	void (*take_warning)(struct diversion *diversion, const char *text);
};

/** Until it is called with NULL, the two above print nothing, and hand it all over instead. */
void print_divert(struct diversion *to);

/** "lever: " and a line on stderr, with anything that a terminal would act on escaped. */
void say(const char *pattern, ...) __attribute__((format(printf, 1, 2)));

/** A word as it would have to be typed in a shell. To be freed. */
char *shell_quote(const char *word);

/** Make a write past the limit on file size fail, instead of ending lever. */
void survive_file_size_limit(void);

#endif
