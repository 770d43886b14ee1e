/* What is done with the records that the launcher left in a folder of traces. */
#ifndef LEVER_COMPILE_RUN_RECORDS_H
#define LEVER_COMPILE_RUN_RECORDS_H

#include "compile/unit.h"

struct build_record {
	char *stem; // The path of its trace, less ".json".
	struct build_unit unit;
};

/** Starts zeroed. */
typedef VECTOR(struct build_record) build_record_list;

void build_records_deinit(build_record_list *records);
struct error *build_records_read(const char *folder, build_record_list *ret);

/**
 * Write each one's graph of includes, `jobs` at a time. A one-include source that was generated in
 * `build_dir` gets its preprocessed text beside it, as SOURCE.ii. Returns how many failed, and the
 * first of those in `*ret_failed`.
 */
size_t build_records_scan(const build_record_list *records, const char *build_dir, unsigned jobs,
			  const struct build_unit **ret_failed);

#endif
