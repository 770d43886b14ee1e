/* What `lever diff` and `lever compare` share. */
#ifndef LEVER_ZONES_COMMANDS_DIFF_H
#define LEVER_ZONES_COMMANDS_DIFF_H

#include "cli/shared/print.h"
#include "import/import.h"
#include "zones/diff/diff.h"

struct diff_task {
	struct catalog catalog;
	struct result result;
	struct import import;
	struct view_options view;
	struct diff diff;
	struct diff_options options;
	struct print_options print;
};

/** --all and --tree. */
extern const struct flag diff_listing_flags[];

/** Read the options. Call diff_task_deinit() in any case. */
struct error *diff_task_init(struct diff_task *task, const struct arguments *arguments);
void diff_task_deinit(struct diff_task *task);

struct error *diff_task_read(struct diff_task *task, char *const paths[SIDES]);

/** CSV has the table `csv_table`, unless another was asked for. The error may be the gate's. */
struct error *diff_task_print(struct diff_task *task, const char *csv_table);

#endif
