/* Searching text, with the widest instructions that this processor has. */
#ifndef LEVER_UTIL_SIMD_H
#define LEVER_UTIL_SIMD_H

struct simd {
	const char *name;
	/** The first '"' or '\\' from `p` on, or `end`. Reads nothing outside that range. */
	const char *(*find_quote)(const char *p, const char *end);
};

/** The variants that can run here, best first. Ends with NULL. */
const struct simd *const *simd_variants(void);

/** The one in use: the best, unless a test has set another. */
extern struct simd simd;

#endif
