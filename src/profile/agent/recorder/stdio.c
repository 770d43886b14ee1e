/*
 * The functions of stdio reach the kernel by calls within libc, which no wrapper can hide. But they
 * make those through tables of functions, so the agent puts its own in there.
 */
#include "profile/agent/recorder/transfers.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

// NOLINTBEGIN(performance-no-int-to-ptr)

/** The end of glibc's struct _IO_jump_t, which is part of its ABI. */
struct stream_calls {
	void *buffering[14];
	ssize_t (*read)(FILE *stream, void *to, ssize_t size);
	ssize_t (*write)(FILE *stream, const void *from, ssize_t size);
	void *seek;
	int (*close)(FILE *stream);
};

static struct stream_calls glibcs;

static ssize_t read_stream(FILE *stream, void *to, ssize_t size)
{
	TRANSFERS(stream->_fileno, READS(to, (size_t)size), glibcs.read(stream, to, size));
}

static ssize_t write_stream(FILE *stream, const void *from, ssize_t size)
{
	TRANSFERS(stream->_fileno, WRITES(from, (size_t)size), glibcs.write(stream, from, size));
}

static int close_stream(FILE *stream)
{
	CLOSES(stream->_fileno, glibcs.close(stream));
}

struct search {
	uintptr_t address;
	enum { PAGE_OTHER, PAGE_WRITABLE, PAGE_MADE_READ_ONLY } page;
};

static int find_page(struct dl_phdr_info *file, size_t size, void *context)
{
	struct search *search = context;
	(void)size;
	for (const Elf64_Phdr *segment = file->dlpi_phdr;
	     segment < file->dlpi_phdr + file->dlpi_phnum; segment++) {
		uintptr_t start = file->dlpi_addr + segment->p_vaddr,
			  end = start + segment->p_memsz;
		if (search->address < start || search->address >= end)
			continue;
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_W && !search->page)
			search->page = PAGE_WRITABLE;
		// The loader protects only the whole pages of this.
		if (segment->p_type == PT_GNU_RELRO && search->address < end - lvr_page_lead(end))
			search->page = PAGE_MADE_READ_ONLY;
	}
	return search->page != PAGE_OTHER;
}

/** Only a table that is as glibc made it is changed, and by one thread at a time. */
static void hook(struct stream_calls *table)
{
	static uint32_t lock;
	if (!table || !glibcs.read || table->read != glibcs.read || table->write != glibcs.write ||
	    !SWAP_IF(&lock, 0, 1))
		return;
	struct search first = { (uintptr_t)&table->read, PAGE_OTHER },
		      last = { (uintptr_t)&table->close, PAGE_OTHER };
	dl_iterate_phdr(find_page, &first);
	dl_iterate_phdr(find_page, &last);
	char *page = (char *)(first.address - lvr_page_lead(first.address));
	size_t size = (size_t)((char *)(table + 1) - page);
	bool is_protected = first.page == PAGE_MADE_READ_ONLY;
	if (first.page && first.page == last.page &&
	    (!is_protected || mprotect(page, size, PROT_READ | PROT_WRITE) == 0)) {
		STORE(&table->read, read_stream);
		STORE(&table->write, write_stream);
		if (table->close == glibcs.close)
			STORE(&table->close, close_stream);
		if (is_protected)
			mprotect(page, size, PROT_READ);
	}
	STORE(&lock, 0);
}

void lvr_stdio_hook(void)
{
	glibcs.write = dlsym(RTLD_NEXT, "_IO_file_write");
	glibcs.close = dlsym(RTLD_NEXT, "_IO_file_close");
	glibcs.read = glibcs.write && glibcs.close ? dlsym(RTLD_NEXT, "_IO_file_read") : NULL;
	hook(dlsym(RTLD_NEXT, "_IO_file_jumps"));
	hook(dlsym(RTLD_NEXT, "_IO_wfile_jumps"));
	dlerror();
}

/** Its streams have a table of their own, which follows the FILE and has no name. */
WRAPPER FILE *popen(const char *command, const char *mode)
{
	FILE *stream = NEXT(popen)(command, mode);
	if (stream && lvr_call_recorder && lvr_calls_begin()) {
		SLOW_WORK;
		hook(*(struct stream_calls **)(void *)(stream + 1));
		lvr_calls_end();
	}
	return stream;
}

// NOLINTEND(performance-no-int-to-ptr)
