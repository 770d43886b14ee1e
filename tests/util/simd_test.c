/* Without cmocka, so that the cross build can run it: NEON has no other test. */
#include "util/simd.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define LONGEST 100

int main(void)
{
	// The text ends at a page that may not be read.
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	char *pages =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *end = pages + page;
	if (pages == MAP_FAILED || mprotect(end, page, PROT_NONE) != 0)
		return 1;

	int wrong = 0;
	for (const struct simd *const *variant = simd_variants(); *variant; variant++) {
		for (int filler = 0; filler < 256; filler++) {
			for (char *p = end - LONGEST; p <= end && filler != '"' && filler != '\\';
			     p++) {
				for (char *first = p; first <= end; first++) {
					memset(p, filler, (size_t)(end - p));
					if (first < end) {
						end[-1] = '"';
						*first = (first - p) % 2 ? '"' : '\\';
					}
					wrong += (*variant)->find_quote(p, end) != first;
				}
			}
		}
		printf("%s: %d wrong\n", (*variant)->name, wrong);
	}
	return wrong != 0;
}
