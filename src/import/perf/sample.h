/* The fields of a PERF_RECORD_SAMPLE, which its event chooses. */
#ifndef LEVER_IMPORT_PERF_SAMPLE_H
#define LEVER_IMPORT_PERF_SAMPLE_H

#include "import/perf/file.h"

/** What the event lacks is 0, or empty. */
struct perf_sample_fields {
	uint64_t ip, time, period;
	uint32_t pid, tid, cpu;
	struct str chain; // Addresses, and the marks between the kernel's and the program's.
	struct str calls; // With --call-graph lbr: struct perf_branch_entry.
	struct str registers, stack; // With --call-graph dwarf, of a 64-bit program.
};

/** False if the record is too short. */
bool perf_sample_parse(const struct perf_event_attr *attr, struct perf_bytes body,
		       struct perf_sample_fields *ret);

static inline uint64_t perf_word(struct str words, size_t number)
{
	uint64_t word;
	memcpy(&word, words.data + number * sizeof(word), sizeof(word));
	return word;
}

#endif
