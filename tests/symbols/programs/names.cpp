// Functions that gcc gives no linkage name. Each takes 40 ms.
#include <ctime>

#define SPIN()                                                            \
	for (clock_t end = clock() + CLOCKS_PER_SEC / 25; clock() < end;) \
		for (volatile int i = 0; i < 20000 + __LINE__; i = i + 1)

namespace
{
struct Parser {
	__attribute__((noinline)) void run()
	{
		SPIN();
	}
};

struct Writer {
	__attribute__((always_inline)) inline void run();
};

void Writer::run()
{
	SPIN();
}
} // namespace

int main()
{
	auto called = []() __attribute__((noinline))
	{
		SPIN();
	};
	auto inlined = []() __attribute__((always_inline))
	{
		SPIN();
	};
	Parser().run();
	Writer().run();
	called();
	inlined();
}
