/* libstdc++ makes these of bare futexes, so a meeting that does not block leaves no trace. */
#include "work.h"

#include <atomic>
#include <future>
#include <thread>

void run_futures()
{
	for (int i = 0; i < 100; i++) {
		auto side =
			std::async(std::launch::async, [i] { first_target(uneven(3600 * US, i)); });
		second_target(uneven(2400 * US, i * i));
		side.get();
		other_work(800 * US);
	}
}

void run_atomic_waits()
{
	std::atomic<int> asked{ 0 }, answered{ 0 };
	const int rounds = 150;
	std::thread partner([&] {
		for (int i = 0; i < rounds; i++) {
			asked.wait(i);
			second_target(uneven(1800 * US, i * i));
			answered++;
			answered.notify_one();
		}
	});
	for (int i = 0; i < rounds; i++) {
		asked++;
		asked.notify_one();
		first_target(uneven(2600 * US, i));
		answered.wait(i);
		other_work(500 * US);
	}
	partner.join();
}
