// One On-Demand pass over a Chrome trace that reads each event's name, ts and dur, and keeps
// nothing. Prints the number of events, and a sum that stops the reads from being optimised away.
#include <simdjson.h>

#include <cstdio>

int main(int argc, char **argv)
try {
	if (argc != 2)
		return 2;
	simdjson::padded_string text = simdjson::padded_string::load(argv[1]);
	simdjson::ondemand::parser parser;
	simdjson::ondemand::document document = parser.iterate(text);

	size_t events = 0;
	double sum = 0;
	for (simdjson::ondemand::object event : document["traceEvents"]) {
		// In the order that the file has them, which is simdjson's fastest way.
		sum += double(event.find_field("ts"));
		sum += double(event.find_field("dur"));
		sum += double(std::string_view(event.find_field("name")).size());
		events++;
	}
	std::printf("%zu %g\n", events, sum);
} catch (const std::exception &error) {
	std::fprintf(stderr, "%s\n", error.what());
	return 1;
}
