// heap SCENARIO: allocates known amounts, each in a function with a name of its own.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

// NOLINTBEGIN(clang-analyzer-unix.Malloc,clang-analyzer-cplusplus.NewDeleteLeaks): it leaks on
// purpose.

#define SITE extern "C" __attribute__((noinline))

static const size_t MIB = 1 << 20;

/** Keeps the compiler from leaving the allocation out, or from making the call a jump. */
template <class T> static inline __attribute__((always_inline)) T *used(T *block)
{
	asm volatile("" : "+r"(block) : : "memory");
	return block;
}

struct alignas(256) Aligned {
	char bytes[512];
};

static char *early = used((char *)malloc(777)); // NOLINT(cert-err58-cpp): neither throws.

SITE void leaks()
{
	for (int i = 0; i < 3; i++)
		used(malloc(MIB));
}

SITE void *makes_the_peak()
{
	return used(calloc(8, MIB));
}

SITE void comes_later()
{
	free(used(malloc(4 * MIB)));
}

SITE void grows()
{
	void *block = nullptr;
	for (size_t size = 100; size <= 300; size += 100)
		block = used(realloc(block, size));
	free(block);
}

SITE void aligns()
{
	void *block = nullptr;
	if (posix_memalign(&block, 64, 640) == 0)
		free(used(block));
	free(used(aligned_alloc(64, 128)));
}

SITE void news()
{
	delete used(new long);
	delete[] used(new (std::nothrow) char[1000]);
	delete used(new Aligned);
}

SITE void maps()
{
	const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
	used(mmap(nullptr, 64 * MIB, PROT_NONE, flags, -1, 0));
	char *pages = used((char *)mmap(nullptr, 3 * MIB, PROT_READ | PROT_WRITE, flags, -1, 0));
	munmap(pages + MIB, MIB);
	munmap(pages, MIB);
}

SITE void hands_over(pthread_key_t key)
{
	pthread_setspecific(key, used(malloc(5000)));
}

static void exact()
{
	pthread_key_t key;
	pthread_key_create(&key, free);
	std::thread(hands_over, key).join();
	leaks();
	maps();
	void *large = makes_the_peak();
	std::thread(free, large).join();
	comes_later();
	grows();
	aligns();
	news();
	free(early);
	try {
		volatile size_t too_much = SIZE_MAX / 4;
		used(new char[too_much]);
	} catch (const std::bad_alloc &) {
		fputs("refused\n", stdout);
	}
}

SITE void churns()
{
	free(used(malloc(48)));
}

SITE void drips()
{
	used(malloc(48));
}

SITE void seldom()
{
	used(malloc(100000));
}

static void busy()
{
	for (int i = 0; i < 1000000; i++) {
		churns();
		if (i % 4 == 0)
			drips();
		if (i % 100000 == 0)
			seldom();
	}
}

int main(int, char **argv)
{
	if (strcmp(argv[1], "exact") == 0) {
		exact();
	} else if (strcmp(argv[1], "busy") == 0) {
		std::thread other(busy);
		busy();
		other.join();
	} else if (strcmp(argv[1], "children") == 0) {
		for (int i = 0; i < 2; i++) {
			if (!fork()) {
				leaks();
				_exit(0);
			}
			wait(nullptr);
		}
		makes_the_peak();
		execl("/bin/true", "true", nullptr);
	}
}

// NOLINTEND(clang-analyzer-unix.Malloc,clang-analyzer-cplusplus.NewDeleteLeaks)
