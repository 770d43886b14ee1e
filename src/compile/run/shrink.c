#include "compile/run/shrink.h"

#include "util/document.h"
#include "util/input.h"
#include "util/path.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define LARGE_BYTES (256 << 10)

static bool is_json(const char *name)
{
	return strcmp(path_extension(name), ".json") == 0;
}

static struct error *shrink(const char *path)
{
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	struct error *err = document_read(path, &text, &size);
	if (err)
		return err;
	AUTO_FREE char *packed = format("%s.gz", path);
	gzFile file = gzopen(packed, "wb2e");
	bool written = file && gzfwrite(text, 1, size, file) == size;
	written = file && gzclose(file) == Z_OK && written;
	unlink(written ? path : packed);
	return written ? NULL : error_failed("%s: cannot write it; is the disk full?", packed);
}

struct error *build_shrink_traces(const char *folder)
{
	CLEANUP(strings_deinit) struct strings names = { 0 };
	struct error *err = path_list(folder, is_json, &names);
	for (size_t i = 0; i < names.count && !err; i++) {
		AUTO_FREE char *path = path_join(folder, names.items[i]);
		struct stat status;
		if (stat(path, &status) == 0 && status.st_size > LARGE_BYTES &&
		    status.st_size < INPUT_WHOLE_MAX)
			err = shrink(path);
	}
	return err;
}
