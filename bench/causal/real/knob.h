/* The file "knob", which the preloaded library and `causal_truth` both map. */
#ifndef LEVER_BENCH_KNOB_H
#define LEVER_BENCH_KNOB_H

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

struct knob {
	long speedup; // The percentage of the added work that is left out.
	long visits __attribute__((aligned(64)));
};

static inline volatile struct knob *knob_open(void)
{
	int fd = open("knob", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	void *knob = MAP_FAILED;
	if (fd >= 0 && ftruncate(fd, sizeof(struct knob)) == 0)
		knob = mmap(NULL, sizeof(struct knob), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (knob == MAP_FAILED) {
		perror("knob");
		_exit(1);
	}
	close(fd);
	return knob;
}

#endif
