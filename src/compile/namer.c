#include "compile/namer.h"

#include "util/number.h"
#include "util/path.h"

#define REMEMBERED_BYTES (4u << 20)

void build_namer_deinit(struct build_namer *namer)
{
	lvr_intern_deinit(&namer->asked);
	lvr_intern_deinit(&namer->answers);
	free(namer->answer_to.items);
	*namer = (struct build_namer){ .place = namer->place };
}

/** Takes `text`. */
static struct str keep(struct build_namer *namer, char *text)
{
	uint32_t id = intern_number(&namer->answers, str_from(text));
	free(text);
	return intern_get(&namer->answers, id);
}

static struct str resolve(struct build_namer *namer, struct str path)
{
	uint32_t id = lvr_intern_find(&namer->asked, path);
	if (id != INTERN_NONE)
		return intern_get(&namer->answers, namer->answer_to.items[id]);

	// Most files share their folder with others, which spares most of the system calls.
	const char *slash = memrchr(path.data, '/', path.size);
	size_t folder = slash && path.size < 1024 ? (size_t)(slash - path.data) : 0;
	AUTO_FREE char *rest =
		format("%.*s", (int)(path.size - folder - 1), path.data + folder + 1);
	AUTO_FREE char *resolved = path_resolve_in(
		folder ? resolve(namer, (struct str){ path.data, folder }).data : "/",
		rest + strspn(rest, "/"));
	intern_number(&namer->asked, path);
	VECTOR_PUSH(&namer->answer_to, intern_number(&namer->answers, str_from(resolved)));
	return intern_get(&namer->answers, VECTOR_LAST(&namer->answer_to));
}

static void bound(struct build_namer *namer)
{
	if (namer->asked.bytes.size + namer->answers.bytes.size > REMEMBERED_BYTES)
		build_namer_deinit(namer);
}

struct str build_namer_resolve(struct build_namer *namer, struct str path)
{
	bound(namer);
	return resolve(namer, path);
}

struct str build_namer_relative(struct build_namer *namer, struct str path)
{
	if (!path.size || path.data[0] != '/')
		return path;
	const char *within = path_within(build_namer_resolve(namer, path).data, namer->place.root);
	return within ? str_from(within) : path;
}

struct str build_namer_canonical(struct build_namer *namer, struct str path, const char *directory)
{
	bound(namer);
	AUTO_FREE char *joined =
		path.data[0] != '/' && directory ? path_join(directory, path.data) : NULL;
	if (joined)
		path = str_from(joined);
	if (path.data[0] != '/')
		return keep(namer, path_tidy(path.data));

	struct str resolved = resolve(namer, path);
	const char *within = path_within(resolved.data, namer->place.root);
	if (within)
		return str_from(within);
	within = namer->place.build_dir ? path_within(resolved.data, namer->place.build_dir) : NULL;
	return within ? keep(namer, path_join("build", within)) : resolved;
}

struct str build_header_of(struct str source)
{
	static const char *const suffixes[] = { ".cu", ".cpp", ".cxx", ".cc", ".c" };
	const char *end = source.data + source.size;
	const char *mark = memmem(source.data, source.size, "/headers/", 9);
	const char *slash = mark ? memchr(mark + 9, '/', (size_t)(end - mark - 9)) : NULL;
	if (!slash)
		return source;
	struct str header = { slash + 1, (size_t)(end - slash - 1) };
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		if (str_ends_with(header, str_from(suffixes[i])))
			return (struct str){ header.data, header.size - strlen(suffixes[i]) };
	}
	return header;
}
