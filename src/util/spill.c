#include "util/spill.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define HELD_MAX (1u << 20)

void spill_deinit(struct spill *spill)
{
	if (spill->file)
		fclose(spill->file);
	free(spill->held.items);
}

static FILE *open_temporary(void)
{
	const char *folder = getenv("TMPDIR");
	int fd = folder ? open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600) : -1;
	return fd < 0 ? tmpfile() : fdopen(fd, "r+");
}

static void flush(struct spill *spill)
{
	struct rlimit limit;
	if (!spill->file)
		spill->file = open_temporary();
	spill->refused = !spill->file ||
			 (getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
			  spill->written + spill->held.count > limit.rlim_cur) ||
			 pwrite(fileno(spill->file), spill->held.items, spill->held.count,
				(off_t)spill->written) != (ssize_t)spill->held.count;
	if (!spill->refused) {
		spill->written += spill->held.count;
		spill->held.count = 0;
	}
}

uint64_t spill_append(struct spill *spill, const void *data, size_t size)
{
	if (spill->held.count >= HELD_MAX && !spill->refused)
		flush(spill);
	uint64_t offset = spill->written + spill->held.count;
	VECTOR_RESERVE(&spill->held, spill->held.count + size);
	if (size && spill->held.items)
		memcpy(spill->held.items + spill->held.count, data, size);
	spill->held.count += size;
	return offset;
}

void spill_read(const struct spill *spill, uint64_t offset, void *to, size_t size)
{
	if (!size)
		return;
	if (offset >= spill->written)
		memcpy(to, spill->held.items + (offset - spill->written), size);
	else // The file stands in for memory, and to lose it is as bad.
		must(pread(fileno(spill->file), to, size, (off_t)offset) == (ssize_t)size);
}
