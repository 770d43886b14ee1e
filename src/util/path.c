#include "util/path.h"

#include <errno.h>
#include <fts.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LINKS_MAX 40
#define SEPARATORS " \t\n=:,;'\"`()<>|&"

char *path_join(const char *folder, const char *name)
{
	size_t size = strlen(folder);
	if (*name == '/' || !size)
		return format("%s", name);
	return format("%s%s%s", folder, folder[size - 1] == '/' ? "" : "/", name);
}

char *path_folder(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? format("%.*s", slash == path ? 1 : (int)(slash - path), path) : format(".");
}

const char *path_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

const char *path_extension(const char *path)
{
	const char *name = path_name(path), *dot = strrchr(name, '.');
	return dot && dot != name ? dot : name + strlen(name);
}

char *path_tidy(const char *path)
{
	char *tidy = allocate(strlen(path) + 2, 1);
	char *first = stpcpy(tidy, *path == '/' ? "/" : ""), *floor = first, *end = first;
	for (size_t size; *path; path += size + (path[size] != '\0')) {
		size = strcspn(path, "/");
		bool up = size == 2 && memcmp(path, "..", 2) == 0;
		if (!size || (size == 1 && *path == '.') || (up && end == first && first > tidy))
			continue;
		if (up && end > floor) {
			while (end > floor && *--end != '/')
				;
			continue;
		}
		if (end > first)
			*end++ = '/';
		end = mempcpy(end, path, size);
		floor = up ? end : floor;
	}
	stpcpy(end, end == tidy ? "." : "");
	return tidy;
}

static char *follow(const char *folder, const char *path, int *links)
{
	char *reached = format("%s", *path == '/' ? "/" : folder);
	for (size_t size; *path; path += size + (path[size] != '\0')) {
		size = strcspn(path, "/");
		if (!size || (size == 1 && *path == '.'))
			continue;
		AUTO_FREE char *before = reached;
		if (size == 2 && memcmp(path, "..", 2) == 0) {
			reached = path_folder(before);
			continue;
		}
		reached = format("%s/%.*s", before[1] ? before : "", (int)size, path);
		AUTO_FREE char *target = reallocate(NULL, PATH_MAX, 1);
		ssize_t length = *links < LINKS_MAX ? readlink(reached, target, PATH_MAX - 1) : -1;
		if (length > 0) {
			target[length] = '\0';
			++*links;
			free(reached);
			reached = follow(before, target, links);
		}
	}
	return reached;
}

char *path_resolve_in(const char *folder, const char *name)
{
	int links = 0;
	// No file has such a name, and following it would take quadratic time.
	if (strlen(name) > PATH_MAX) {
		AUTO_FREE char *joined = path_join(folder, name);
		return path_tidy(joined);
	}
	return follow(folder, name, &links);
}

char *path_resolve(const char *path)
{
	AUTO_FREE char *here = *path == '/' ? NULL : getcwd(NULL, 0);
	return path_resolve_in(here ? here : "/", path);
}

const char *path_within(const char *path, const char *root)
{
	size_t size = strcmp(root, "/") == 0 ? 0 : strlen(root);
	if (strncmp(path, root, size) != 0 || (path[size] && path[size] != '/'))
		return NULL;
	return path[size] && path[size + 1] ? path + size + 1 : ".";
}

/** Whether the slash at `at` starts a path: it is first in its word, or follows such as -I. */
static bool starts_path(const char *text, const char *at)
{
	const char *word = at;
	while (word > text && !strchr(SEPARATORS, word[-1]))
		word--;
	return word == at ||
	       ((*word == '-' || *word == '@') && !memchr(word, '/', (size_t)(at - word)));
}

/** Where the shortest start of `path` that leads into `folder` ends, or NULL. */
static const char *find_entry(const char *path, const char *folder, char **ret_reached)
{
	AUTO_FREE char *above = format("/");
	for (const char *name = path + 1, *end = name; end - path < PATH_MAX; end++) {
		if (*end && *end != '/' && !strchr(SEPARATORS, *end))
			continue;
		AUTO_FREE char *part = format("%.*s", (int)(end - name), name);
		*ret_reached = path_resolve_in(above, part);
		// A ".." further on may lead out again.
		if (path_within(*ret_reached, folder) &&
		    !memmem(end, strcspn(end, SEPARATORS), "/..", 3))
			return end;
		free(*end == '/' ? above : *ret_reached);
		above = *end == '/' ? *ret_reached : above;
		name = *end == '/' ? end + 1 : name;
		*ret_reached = NULL;
		if (!*end)
			break;
	}
	return NULL;
}

char *path_rebase(const char *text, const char *from, const char *to,
		  bool (*keeps)(const char *within, const void *context), const void *context)
{
	char *done = NULL;
	const char *copied = text;
	for (const char *at = text; (at = strchr(at, '/'));) {
		AUTO_FREE char *reached = NULL;
		const char *end = starts_path(text, at) ? find_entry(at, from, &reached) : NULL;
		const char *below = end ? reached + strlen(from) : NULL;
		AUTO_FREE char *within =
			end ? format(".%s%.*s", below, (int)strcspn(end, SEPARATORS), end) : NULL;
		if (end && !(keeps && keeps(within, context))) {
			format_append(&done, "%.*s%s%s", (int)(at - copied), copied, to, below);
			copied = end;
		}
		at = end ? end : at + 1;
	}
	format_append(&done, "%s", copied);
	return done;
}

int path_compare(const char *a, const char *b)
{
	while (*a && *a == *b)
		a++, b++;
	return (*a == '/' ? 1 :
		*a	  ? (unsigned char)*a + 1 :
			    0) -
	       (*b == '/' ? 1 :
		*b	  ? (unsigned char)*b + 1 :
			    0);
}

char *path_find_above(const char *start, const char *name, int levels)
{
	char *folder = format("%s", start);
	while (!path_has(folder, name)) {
		AUTO_FREE char *below = folder;
		if (!below[1] || levels-- == 0)
			return NULL;
		folder = path_folder(below);
	}
	return folder;
}

char *path_checkout(const char *folder)
{
	AUTO_FREE char *resolved = path_resolve(folder);
	char *top = path_find_above(resolved, ".git", INT_MAX);
	return top ? top : format("%s", resolved);
}

bool path_is_folder(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool path_has(const char *folder, const char *name)
{
	AUTO_FREE char *path = path_join(folder, name);
	return access(path, F_OK) == 0;
}

struct error *path_make_folders(const char *path)
{
	int error = mkdir(path, 0777) == 0 ? 0 : errno;
	if (error == ENOENT && strchr(path, '/')) {
		AUTO_FREE char *above = path_folder(path);
		struct error *err = path_make_folders(above);
		if (err)
			return err;
		error = mkdir(path, 0777) == 0 ? 0 : errno;
	}
	if (!error || path_is_folder(path))
		return NULL;
	return error_failed("%s: cannot make this folder: %s", path, strerror(error));
}

struct error *path_remove(const char *path)
{
	FTS *walk = fts_open((char *[]){ (char *)path, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	struct error *err = NULL;
	must(walk);
	for (FTSENT *entry; (entry = fts_read(walk));) {
		if (entry->fts_info != FTS_D && remove(entry->fts_path) != 0 && errno != ENOENT &&
		    !err)
			err = error_failed("%s: cannot remove it: %s", entry->fts_path,
					   strerror(errno));
	}
	fts_close(walk);
	return err;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

struct error *path_list(const char *folder, bool (*wanted)(const char *name), struct strings *ret)
{
	struct stat status;
	if (stat(folder, &status) != 0)
		return error_failed("%s: %s", folder, strerror(errno));
	if (!S_ISDIR(status.st_mode))
		return error_failed("%s: not a folder", folder);

	// Links to folders are not followed: one that leads back in would count files twice.
	FTS *walk = fts_open((char *[]){ (char *)folder, NULL },
			     FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);
	struct error *err = NULL;
	must(walk);
	for (FTSENT *entry; !err && (entry = fts_read(walk));) {
		const char *relative = entry->fts_path + strlen(folder);
		if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
			err = error_failed("%s: %s", entry->fts_path, strerror(entry->fts_errno));
		else if (entry->fts_info == FTS_D && strcmp(entry->fts_name, ".git") == 0)
			fts_set(walk, entry, FTS_SKIP);
		else if (entry->fts_level > 0 && (!wanted || wanted(entry->fts_name)) &&
			 (entry->fts_info == FTS_F ||
			  (entry->fts_info == FTS_SL && stat(entry->fts_path, &status) == 0 &&
			   S_ISREG(status.st_mode))))
			strings_add(ret, "%s", relative + strspn(relative, "/"));
	}
	fts_close(walk);
	return err;
}

char *agent_path(const char *name)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	AUTO_FREE char *folder = path_folder(self ? self : "lever");
	char *path = format("%s/%s/liblever-%s.so", folder, LEVER_AGENT_DIR, name);
	char *plain = realpath(path, NULL);
	if (!plain)
		return path;
	free(path);
	return plain;
}

char *shell_quote(const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
				    "_-+=.,/:@%";
	const char *prefix = *word == '-' ? "./" : "";
	if (*word && !word[strspn(word, plain)])
		return format("%s%s", prefix, word);

	AUTO_FREE char *inner = allocate(strlen(word) + 1, 4);
	for (char *to = inner; *word; word++)
		to = *word == '\'' ? stpcpy(to, "'\\''") : mempcpy(to, word, 1);
	return format("'%s%s'", prefix, inner);
}
