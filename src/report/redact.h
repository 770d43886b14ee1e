/*
 * Keeps home folders, host names and command lines out of a page, which is made to be passed on.
 * Wherever a redactor is taken, NULL changes nothing.
 */
#ifndef LEVER_REPORT_REDACT_H
#define LEVER_REPORT_REDACT_H

#include "trace/args.h"
#include "trace/table.h"

/** Starts zeroed. */
struct redactor {
	struct strings
		homes; // This user's, by each of its names. Others' are known by their paths.
	struct intern hosts; // Each is shown by its number.
};

void redactor_deinit(struct redactor *redactor);
void redactor_add_host(struct redactor *redactor, const char *name);

/** Add this user's home and this host. */
void redactor_add_own(struct redactor *redactor);

/** With "~" for each home folder, and "host #N" for each host's name. To be freed. */
char *redact_text(const struct redactor *redactor, const char *text);

/** Do that to each of its cells. */
void redact_table(const struct redactor *redactor, struct table *table);

/** Whether its name says that an event's arg is a host, a command line or an environment. */
bool redact_hides_arg(const struct redactor *redactor, const struct arg *arg);

/** Only the program, if a process was named after its whole command line. */
struct str redact_process_name(const struct redactor *redactor, struct str name);

/** A path as it would be typed in a shell, from "~" if it is in a home folder. To be freed. */
char *redact_quote(const struct redactor *redactor, const char *path);

#endif
