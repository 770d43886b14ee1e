#include "util/source_file.h"

#include "util/nomalloc/out.h"
#include "util/path.h"

#include <ctype.h>
#include <strings.h>

#define FILE_BYTES_MAX (64 << 20)

static bool is_source_name(const char *path)
{
	static const char *const endings[] = {
		"c",	"h",	"cc",	"hh",	"cpp", "hpp", "cxx", "hxx", "c++", "h++",
		"cppm", "ixx",	"inl",	"inc",	"ipp", "tpp", "tcc", "cu",  "cuh", "hip",
		"cl",	"glsl", "comp", "hlsl", "f",   "for", "ftn", "fpp", "f77", "f90",
		"f95",	"f03",	"f08",	"cuf",	"s",   "m",   "mm",  "rs",  "zig", "go",
	};
	const char *ending = path_extension(path);
	for (size_t i = 0; *ending && i < ARRAY_SIZE(endings); i++) {
		if (strcasecmp(ending + 1, endings[i]) == 0)
			return true;
	}
	// C++'s own headers have no ending.
	return !*ending && strstr(path, "/include/");
}

/** Links are followed first, so that it is the real file whose name counts. */
static FILE *open_in(const char *folder, const char *file, struct stat *ret)
{
	AUTO_FREE char *joined = path_join(folder, file);
	AUTO_FREE char *path = realpath(joined, NULL);
	if (!path || !is_source_name(path) || stat(path, ret) != 0 || !S_ISREG(ret->st_mode) ||
	    ret->st_size > FILE_BYTES_MAX)
		return NULL;
	return fopen(path, "re");
}

FILE *source_file_open(const struct strings *folders, const char *root, const char *file,
		       struct stat *ret)
{
	FILE *stream = NULL;
	// The user's folders stand for some start of the path: try the longest rest first.
	for (const char *rest = file; folders && rest && !stream; rest = strchr(rest, '/')) {
		rest += strspn(rest, "/");
		for (size_t i = 0; i < folders->count && !stream; i++)
			stream = open_in(folders->items[i], rest, ret);
	}
	if (!stream && root)
		stream = open_in(root, file, ret);
	return stream ? stream : open_in(".", file, ret);
}

void source_file_read(FILE *stream, int64_t first, int64_t last, struct strings *ret)
{
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;
	ssize_t size;
	for (int64_t number = 1; number <= last && (size = getline(&line, &capacity, stream)) >= 0;
	     number++) {
		if (number < first)
			continue;
		while (size && isspace((unsigned char)line[size - 1]))
			size--;
		size_t kept =
			lvr_utf8_shorten((struct str){ line, (size_t)size }, SOURCE_LINE_BYTES_MAX);
		strings_add(ret, "%.*s%s", (int)kept, line, kept < (size_t)size ? "..." : "");
	}
}
