// One On-Demand pass over Chrome traces that reads each event's name, ts and dur, and keeps
// nothing. Prints the number of events, and a sum that stops the reads from being optimised away.
// With --nvcc, it takes any number of nvcc's traces, and reads each event's detail too.
#include <simdjson.h>

#include <cstdio>
#include <cstring>
#include <fstream>
#include <vector>

static size_t events;
static double sum;

static void pass_uniform(const char *path)
{
	simdjson::padded_string text = simdjson::padded_string::load(path);
	simdjson::ondemand::parser parser;
	simdjson::ondemand::document document = parser.iterate(text);
	for (simdjson::ondemand::object event : document["traceEvents"]) {
		// In the order that the file has them, which is simdjson's fastest way.
		sum += double(event.find_field("ts"));
		sum += double(event.find_field("dur"));
		sum += double(std::string_view(event.find_field("name")).size());
		events++;
	}
}

static void read_nvcc_event(simdjson::ondemand::object event)
{
	for (simdjson::ondemand::field field : event) {
		std::string_view text;
		if (field.key() == "args") {
			if (!field.value().find_field("detail").get(text))
				sum += double(text.size());
		} else if (field.key() == "name") {
			sum += double(std::string_view(field.value()).size());
		} else if (field.key() == "ts" || field.key() == "dur") {
			events += field.key() == "dur";
			sum += double(int64_t(field.value()));
		}
	}
}

// One buffer and one parser serve for all the files, so that simdjson touches no fresh pages.
static void pass_nvcc(char **paths)
{
	std::vector<char> text;
	simdjson::ondemand::parser parser;
	for (; *paths; paths++) {
		std::ifstream file(*paths, std::ios::binary | std::ios::ate);
		std::streamsize size = file.tellg();
		text.resize(std::max(text.size(), size_t(size) + simdjson::SIMDJSON_PADDING));
		file.seekg(0).read(text.data(), size);
		simdjson::ondemand::document document =
			parser.iterate(text.data(), size_t(size), text.size());
		for (simdjson::ondemand::object event : document["traceEvents"])
			read_nvcc_event(event);
	}
}

int main(int argc, char **argv)
try {
	if (argc > 2 && std::strcmp(argv[1], "--nvcc") == 0)
		pass_nvcc(argv + 2);
	else if (argc == 2)
		pass_uniform(argv[1]);
	else
		return 2;
	std::printf("%zu %g\n", events, sum);
} catch (const std::exception &error) {
	std::fprintf(stderr, "%s\n", error.what());
	return 1;
}
