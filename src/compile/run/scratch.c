#include "compile/run/scratch.h"

#include "util/nomalloc/replace.h"
#include "util/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void remove_leftovers(const char *temporary, const char *prefix)
{
	DIR *folder = opendir(temporary);
	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		struct stat status;
		if (!lvr_is_leftover(dirfd(folder), entry->d_name, prefix) ||
		    fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
		    !S_ISDIR(status.st_mode) || status.st_uid != geteuid())
			continue;
		AUTO_FREE char *left = path_join(temporary, entry->d_name);
		error_destroy(path_remove(left));
	}
	if (folder)
		closedir(folder);
}

struct error *build_scratch_create(const char *prefix, char **ret)
{
	const char *temporary = getenv("TMPDIR");
	temporary = temporary && *temporary ? temporary : "/tmp";
	remove_leftovers(temporary, prefix);
	char name[PATH_MAX];
	must(lvr_name_beside("", name) == 0);
	AUTO_FREE char *scratch = format("%s/%s%s", temporary, prefix, name);
	if (mkdir(scratch, 0700) != 0)
		return error_failed("%s: cannot make this folder: %s", scratch, strerror(errno));
	*ret = path_resolve(scratch);
	return NULL;
}
