/* File names and folders. Every string that is returned without `const` is to be freed. */
#ifndef LEVER_UTIL_PATH_H
#define LEVER_UTIL_PATH_H

#include "util/error.h"
#include "util/memory.h"

/** `name` itself if it is absolute. */
char *path_join(const char *folder, const char *name);
char *path_folder(const char *path);
const char *path_name(const char *path);

/** The last dot of its name and what follows, or its end. */
const char *path_extension(const char *path);

/** Without ".", "x/.." and repeated slashes, going by the text alone. */
char *path_tidy(const char *path);

/** Absolute and tidy, with links followed as far as the path exists. */
char *path_resolve(const char *path);

/** The same for `name` within a folder that is already resolved. */
char *path_resolve_in(const char *folder, const char *name);

/** What follows `root` in `path`, "." if nothing does, or NULL if it is not within `root`. */
const char *path_within(const char *path, const char *root);

/**
 * `text`, with `to` for each absolute name of the resolved folder `from`, through links or not. The
 * text may be an option or a shell's line. `keeps`, if any, sees the rest of each such path up to
 * the next separator, and may leave it as it is.
 */
char *path_rebase(const char *text, const char *from, const char *to,
		  bool (*keeps)(const char *within, const void *context), const void *context);

/** Like strcmp(), but a component at a time. */
int path_compare(const char *a, const char *b);

/** The nearest folder with this file: the resolved `start`, or up to `levels` above it; or NULL. */
char *path_find_above(const char *start, const char *name, int levels);
/** The top of the git checkout that `folder` is in, or else `folder`; resolved. */
char *path_checkout(const char *folder);

bool path_is_folder(const char *path);
bool path_has(const char *folder, const char *name);

struct error *path_make_folders(const char *path);

/** Remove a file, or a folder and all in it, without following links. It need not exist. */
struct error *path_remove(const char *path);

/** Add the files below `folder`, relative to it and in order. `wanted`, if any, picks names. */
struct error *path_list(const char *folder, bool (*wanted)(const char *name), struct strings *ret);

/** Where the agent with this name is, beside this lever wherever that was installed. */
char *agent_path(const char *name);

/** A word as it would have to be typed in a shell. To be freed. */
char *shell_quote(const char *word);

#endif
