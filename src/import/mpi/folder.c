#include "import/mpi/folder.h"

#include "cluster/launcher.h"
#include "util/nomalloc/intern.h"
#include "util/path.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

static char *rank_file_name(uint32_t rank)
{
	return format(RANK_FILE_PREFIX "%u" RANK_FILE_SUFFIX, rank);
}

char *rank_file_path(const char *folder, uint32_t rank)
{
	AUTO_FREE char *name = rank_file_name(rank);
	return path_join(folder, name);
}

static int ascending(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

struct rank_numbers rank_files_list(const char *folder)
{
	struct rank_numbers numbers = { 0 };
	DIR *listing = opendir(folder);
	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		const char *name = entry->d_name;
		if (strncmp(name, RANK_FILE_PREFIX, strlen(RANK_FILE_PREFIX)) == 0) {
			unsigned long rank = strtoul(name + strlen(RANK_FILE_PREFIX), NULL, 10);
			AUTO_FREE char *proper = rank_file_name((uint32_t)rank);
			if (rank < RANKS_MAX && strcmp(name, proper) == 0) {
				VECTOR_PUSH(&numbers, (uint32_t)rank);
				continue;
			}
		}
		numbers.others += name[0] != '.' && !str_ends_with(str_from(name), STR(".old"));
	}
	if (listing)
		closedir(listing);
	VECTOR_SORT(&numbers, ascending);
	return numbers;
}

bool rank_head_read(const char *path, struct rank_head *ret)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return false;
	bool whole = lvr_read(fd, ret, sizeof(*ret), 0) == sizeof(*ret);
	close(fd);
	const struct block *block = &ret->block.block;
	if (!whole || block->magic != BLOCK_MAGIC || block->type != BLOCK_ATTACHMENT ||
	    block->size != sizeof(ret->block) + sizeof(ret->identity) ||
	    block->checksum != lvr_block_checksum(block))
		return false;
	ret->identity.host[sizeof(ret->identity.host) - 1] = '\0';
	return ret->block.id == ATTACHMENT_MPI && ret->block.position == RANK_IDENTITY &&
	       ret->identity.size <= RANKS_MAX;
}
