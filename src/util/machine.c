#include "util/machine.h"

#include "util/memory.h"
#include "util/units.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PROMPT_SLICE_NS 300000

unsigned machine_cores(void)
{
	cpu_set_t cores;
	return (unsigned)(sched_getaffinity(0, sizeof(cores), &cores) == 0 ?
				  CPU_COUNT(&cores) :
				  sysconf(_SC_NPROCESSORS_ONLN));
}

unsigned machine_threads(void)
{
	const char *wish = getenv("LEVER_THREADS");
	uint64_t count;
	if (!wish || !parse_count(wish, UINT32_MAX, &count) || !count)
		count = machine_cores();
	return count < CREW_MAX ? (unsigned)count : CREW_MAX;
}

/** The first line of `path` that starts with `prefix`, without that. To be freed; may be NULL. */
static char *read_line(const char *path, const char *prefix)
{
	FILE *file = fopen(path, "re");
	char line[4096], *found = NULL;
	while (file && !found && fgets(line, sizeof(line), file)) {
		line[strcspn(line, "\n")] = '\0';
		if (strncmp(line, prefix, strlen(prefix)) == 0)
			found = format("%s", line + strlen(prefix));
	}
	if (file)
		fclose(file);
	return found;
}

static uint64_t within_limit(uint64_t bytes, const char *path)
{
	AUTO_FREE char *text = read_line(path, "");
	uint64_t limit;
	return text && parse_count(text, bytes, &limit) ? limit : bytes;
}

uint64_t machine_memory(void)
{
	uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
	struct rlimit limit;
	if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur / 2 < bytes)
		bytes = limit.rlim_cur / 2; // Arrays reserve up to twice what they use.

	bytes = within_limit(bytes, "/sys/fs/cgroup/memory/memory.limit_in_bytes");
	AUTO_FREE char *group = read_line("/proc/self/cgroup", "0::");
	for (char *slash = group ? group + strlen(group) : NULL; slash;
	     slash = strrchr(group, '/')) {
		*slash = '\0';
		AUTO_FREE char *path = format("/sys/fs/cgroup%s/memory.max", group);
		bytes = within_limit(bytes, path);
	}
	return bytes;
}

void crew_start(struct crew *crew, unsigned count, void *(*work)(void *), void *argument)
{
	for (; count > 0 && crew->count < CREW_MAX; count--)
		crew->count +=
			pthread_create(&crew->threads[crew->count], NULL, work, argument) == 0;
}

void crew_join(struct crew *crew)
{
	while (crew->count)
		pthread_join(crew->threads[--crew->count], NULL);
}

void machine_wake_promptly(void)
{
	// The start of the kernel's struct sched_attr, whose header clashes with glibc's.
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t slice_ns, deadline, period;
	} attributes = { 0 };
	if (syscall(SYS_sched_getattr, 0, &attributes, sizeof(attributes), 0) != 0 ||
	    attributes.policy != SCHED_OTHER)
		return;
	attributes.slice_ns = PROMPT_SLICE_NS;
	syscall(SYS_sched_setattr, 0, &attributes, 0);
}
