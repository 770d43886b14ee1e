/* The compiles of one build: a folder of traces, and what else is known about them. */
#ifndef LEVER_COMPILE_READ_FOLDER_H
#define LEVER_COMPILE_READ_FOLDER_H

#include "compile/read/reader.h"

struct build_file {
	char *relative; // Without ".json".
	char *path; // NULL for a compile that left no trace.
	struct build_unit *unit; // From the build system, if lever did not launch it; or NULL.
};

/** Starts zeroed. Paths are resolved. */
struct build_folder {
	char *path;
	char *root, *build_dir; // As `lever build run` noted them, or NULL.
	unsigned jobs; // Likewise, or 0.
	bool cleaned; // It noted that all was cleaned first, so nothing was left as up to date.
	VECTOR(struct build_file) files; // In the order of `relative`.
};

/** `path` may also be a build folder that `lever build run` wrote to, or one trace. */
struct error *build_folder_open(const char *path, struct build_folder *ret);

/** The same, but of the runs of `lever build run` anywhere below `path`, only the current one. */
struct error *build_folder_open_run(const char *path, struct build_folder *ret);
void build_folder_deinit(struct build_folder *folder);
void build_folder_sort(struct build_folder *folder);
struct build_file *build_folder_find(const struct build_folder *folder, const char *relative);

/** The checkout that the user `named`, or else the one that the build noted, or else this one. To
 * be freed. `named` may be NULL. */
char *build_folder_root(const struct build_folder *folder, const char *named);

/** The runs of one side of a comparison. Starts zeroed. */
typedef VECTOR(struct build_folder) build_run_list;

/** With the repeats that `lever build run` left beside it, or its folders 1, 2... or run1... */
struct error *build_runs_open(const char *path, build_run_list *ret);
void build_runs_deinit(build_run_list *runs);

/** A file of the first run of each side; either may be NULL. */
struct build_pair {
	const struct build_file *sides[2];
};

/** The files of both folders, matched by their `relative` names. To be freed. */
struct build_pair *build_folders_pair(const struct build_folder *baseline,
				      const struct build_folder *current, size_t *ret_count);

/** The record that `lever build run` left beside a trace. False if there is none. */
bool build_file_read_unit(const struct build_file *file, struct build_unit *ret);

/** As build_reader_read(), with the record of its command and, if asked, of its includes. */
struct error *build_file_load(struct build_reader *reader, const struct build_file *file,
			      bool with_includes, char **ret_warning);

#endif
