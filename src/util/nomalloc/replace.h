/*
 * Putting a new file in the place of another: finding the place, checking that what is there may
 * go, and the temporary file in between. Functions return 0 or an errno value.
 */
#ifndef LEVER_UTIL_NOMALLOC_REPLACE_H
#define LEVER_UTIL_NOMALLOC_REPLACE_H

#include "util/nomalloc/file_kind.h"
#include "util/nomalloc/sys.h"

/**
 * Make `path` absolute and follow its links, whether or not a file is there or stays there.
 * EISDIR or EINVAL unless it is a plain file or absent.
 */
int lvr_resolve(const char *path, char ret[PATH_MAX]);

/** A new name for a temporary file in the folder of `path`. It tells which process owns the file.
 */
int lvr_name_beside(const char *path, char ret[PATH_MAX]);

/** Create a file of such a name. Returns a descriptor or -errno. */
int lvr_create_beside(const char *path, char ret_temporary[PATH_MAX]);

/** Whether `name`, in `folder`, is `lead` followed by such a name, and its process has died. */
bool lvr_is_leftover(int folder, const char *name, const char *lead);

/** Remove the leftovers in the folder of `path`, looking at about `entries_max` names at most. */
void lvr_sweep_beside(const char *path, size_t entries_max);

/** Rename, or fail with EEXIST if `to` exists. */
int lvr_rename_if_free(const char *from, const char *to);

#endif
