/* SPDX-License-Identifier: MIT */
/*
 * What Tracy.hpp and TracyC.h share. They take the place of Tracy's own headers, and record with
 * lever. As in Tracy, nothing is compiled in unless TRACY_ENABLE is defined.
 */
#ifndef LEVER_COMPAT_TRACY_COMMON_H
#define LEVER_COMPAT_TRACY_COMMON_H

#include <stddef.h>
#include <stdint.h>

#if defined(TRACY_ENABLE) && !defined(__CUDA_ARCH__)
#define LEVER_TRACY_
#include "../../lever.h"

#include <string.h>

/* lever has one row for each name, so in C++ a function goes by its whole signature. */
#ifndef TracyFunction
#define TracyFunction LEVER_SIGNATURE_
#endif
#ifndef TracyFile
#define TracyFile __FILE__
#endif
#ifndef TracyLine
#define TracyLine __LINE__
#endif
#define TracyConcat(a, b) LEVER_JOIN_(a, b)

#define LEVER_TRACY_MESSAGE_MAX_ 255

/** Code that is there only in a build that records. */
#define LEVER_TRACY_DO_(...) __VA_ARGS__
/** Arguments that lever has no use for. They are evaluated all the same, as they are by Tracy. */
#define LEVER_TRACY_DROP_(...) lever_tracy_drop_(0, __VA_ARGS__)
#define LEVER_TRACY_SITE_(variable, name) \
	static struct lever_site variable = { name, TracyFunction, TracyFile, TracyLine, 0 }

static __inline__ __attribute__((no_instrument_function, unused)) void lever_tracy_drop_(int none,
											 ...)
{
	LEVER_IGNORE_(none);
}

static LEVER_INLINE_ uint64_t lever_tracy_begin_(struct lever_site *site, int active)
{
	return active && lever_is_recording() ? lever_zone_begin(site) : 0;
}

/** The end of a frame is a progress point, and a mark on the timeline. */
static LEVER_INLINE_ void lever_tracy_frame_(const char *name)
{
	name = name ? name : "frame";
	lever_progress_sized(name, strlen(name));
	lever_mark(name);
}

static LEVER_INLINE_ void lever_tracy_message_(const char *text, size_t size)
{
	char whole[LEVER_TRACY_MESSAGE_MAX_ + 1];
	if (!lever_is_recording())
		return;
	size = size < LEVER_TRACY_MESSAGE_MAX_ ? size : LEVER_TRACY_MESSAGE_MAX_;
	memcpy(whole, text, size);
	whole[size] = '\0';
	lever_mark(whole);
}

#else

#define LEVER_TRACY_DO_(...)
#define LEVER_TRACY_DROP_(...)

#endif
#endif
