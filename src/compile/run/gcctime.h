/* Shares out the time of a gcc command that has several sources. */
#ifndef LEVER_COMPILE_RUN_GCCTIME_H
#define LEVER_COMPILE_RUN_GCCTIME_H

#include <stddef.h>
#include <stdint.h>

/** Add each source's CPU time to `ret_ns`, from the file that gcc's -time=FILE wrote. */
void build_gcc_times(const char *path, const char *const *sources, size_t count, int64_t *ret_ns);

#endif
