/* Telling by its first bytes whether a file is of the kind that lever is about to write over it. */
#ifndef LEVER_UTIL_NOMALLOC_FILE_KIND_H
#define LEVER_UTIL_NOMALLOC_FILE_KIND_H

#include "util/nomalloc/intern.h"

#include <errno.h>

#define FILE_HEAD_MAX (64u << 10)

/** Whether a file that starts with `head`, which is not empty, is of some kind. */
typedef bool file_kind(struct str head);

// Values of errno that nothing else here gives. lvr_strerror() has words for them.
#define ERROR_OTHER_KIND EMEDIUMTYPE
#define ERROR_OTHER_KIND_OLD ENOTUNIQ // Of PATH.old.

/**
 * 0 if `path` is absent, empty, no plain file, or of this kind. Otherwise ERROR_OTHER_KIND, or the
 * errno value that kept it from being read. `kind` is NULL for a name that is lever's own choice.
 */
int lvr_check_kind(const char *path, file_kind *kind);

static inline bool head_starts_with(struct str head, struct str start)
{
	return head.size >= start.size && memcmp(head.data, start.data, start.size) == 0;
}

static inline bool head_has(struct str head, struct str part)
{
	return memmem(head.data, head.size, part.data, part.size) != NULL;
}

#endif
