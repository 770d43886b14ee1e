/* Runs two functions at one address, one after the other, and names each in its perf map. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

int main(void)
{
#ifdef __x86_64__
	const unsigned char count_down[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
#else
	const unsigned count_down[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
#endif
	char path[64], *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(code, count_down, sizeof(count_down));
	__builtin___clear_cache(code, code + sizeof(count_down));
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "w");
	for (int round = 0; round < 2; round++) {
		fprintf(map, "nonsense\n%lx %zx %s\n", (unsigned long)code, sizeof(count_down),
			round ? "second, compiled" : "first");
		fflush(map);
		for (clock_t end = clock() + CLOCKS_PER_SEC / 6; clock() < end;)
			((void (*)(long))code)(100000);
	}
	return puts(path) < 0;
}
