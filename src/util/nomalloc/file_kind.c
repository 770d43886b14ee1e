#include "util/nomalloc/file_kind.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

int lvr_check_kind(const char *path, file_kind *kind)
{
	struct stat status;
	if (!kind || stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
		return 0;
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return errno == ENOENT ? 0 : errno;

	char *head = lvr_pages(FILE_HEAD_MAX);
	ssize_t size = head ? lvr_read(fd, head, FILE_HEAD_MAX, 0) : -ENOMEM;
	int error = size < 0 ? (int)-size : 0;
	if (size > 0 && !kind((struct str){ head, (size_t)size }))
		error = ERROR_OTHER_KIND;
	if (head)
		munmap(head, FILE_HEAD_MAX);
	close(fd);
	return error;
}
