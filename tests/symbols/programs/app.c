#include <time.h>

static inline __attribute__((always_inline)) void inlined(void)
{
	for (volatile int i = 0; i < 20000; i = i + 1)
		;
}

int main(void)
{
	while (clock() < CLOCKS_PER_SEC / 20)
		inlined();
	return 0;
}
