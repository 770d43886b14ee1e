// Ping-pong in ways that the benchmark lacks. In each, 60% of a round is the target.
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <lever/lever.h>
#include <mutex>
#include <semaphore.h>
#include <string>
#include <thread>
#include <threads.h>
#include <unistd.h>

namespace
{
volatile unsigned long sink;
int turn;
std::function<void(int)> give, take;

__attribute__((noinline)) void target()
{
	for (int i = 0; i < 300000; i++)
		sink = sink * 3 + 1;
}

__attribute__((noinline)) void other()
{
	for (int i = 0; i < 200000; i++)
		sink = sink * 3 + 1;
}

int pong(void *)
{
	for (;;) {
		take(1);
		target();
		give(0);
	}
}

void by_cxx()
{
	static std::mutex mutex;
	static std::condition_variable condition;
	give = [](int side) {
		std::lock_guard<std::mutex> hold(mutex);
		turn = side;
		condition.notify_all();
	};
	// The timeouts keep running out.
	take = [](int side) {
		std::unique_lock<std::mutex> hold(mutex);
		while (turn != side)
			condition.wait_for(hold, std::chrono::microseconds(200));
	};
}

void by_c11()
{
	static mtx_t mutex;
	static cnd_t condition;
	mtx_init(&mutex, mtx_plain);
	cnd_init(&condition);
	give = [](int side) {
		mtx_lock(&mutex);
		turn = side;
		cnd_broadcast(&condition);
		mtx_unlock(&mutex);
	};
	take = [](int side) {
		mtx_lock(&mutex);
		while (turn != side)
			cnd_wait(&condition, &mutex);
		mtx_unlock(&mutex);
	};
}

void by_stdio()
{
	static FILE *in[2], *out[2];
	for (int side = 0, ends[2]; side < 2 && pipe(ends) == 0; side++) {
		in[side] = fdopen(ends[0], "r");
		out[side] = fdopen(ends[1], "w");
	}
	give = [](int side) {
		fputs("go\n", out[side]);
		fflush(out[side]);
	};
	take = [](int side) {
		char line[8];
		if (!fgets(line, sizeof(line), in[side]))
			abort();
	};
}

std::atomic<int> flag;

__attribute__((noinline)) bool is_turn_of(int side)
{
	return flag == side;
}

void by_spinning(const std::string &way)
{
	give = [](int side) { flag = side; };
	if (way == "spin")
		take = [](int side) {
			while (flag != side)
				continue;
		};
	else if (way == "look")
		take = [](int side) {
			while (!is_turn_of(side))
				continue;
		};
	else
		take = [](int side) {
			while (flag != side)
				std::this_thread::yield();
		};
}

void by_trying()
{
	static sem_t turns[2];
	for (sem_t &semaphore : turns)
		sem_init(&semaphore, 0, 0);
	give = [](int side) { sem_post(&turns[side]); };
	take = [](int side) {
		while (sem_trywait(&turns[side]))
			continue;
	};
}
} // namespace

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	std::string way = argv[1];
	if (way == "spin" || way == "look" || way == "yield")
		by_spinning(way);
	else
		(way == "c++" ? by_cxx :
		 way == "c11" ? by_c11 :
		 way == "try" ? by_trying :
				by_stdio)();
	thrd_t thread;
	if (way == "c11")
		thrd_create(&thread, pong, nullptr);
	else
		std::thread(pong, nullptr).detach();

	auto end = std::chrono::steady_clock::now() +
		   std::chrono::duration<double>(strtod(argv[2], nullptr));
	while (std::chrono::steady_clock::now() < end) {
		other();
		give(1);
		take(0);
		LEVER_PROGRESS("round");
	}
	_exit(0);
}
