#include "compile/run/records.h"

#include "compile/command.h"
#include "compile/run/scan.h"
#include "util/machine.h"
#include "util/path.h"

void build_records_deinit(build_record_list *records)
{
	for (size_t i = 0; i < records->count; i++) {
		free(records->items[i].stem);
		build_unit_deinit(&records->items[i].unit);
	}
	free(records->items);
	*records = (build_record_list){ 0 };
}

static bool is_record(const char *name)
{
	return str_ends_with(str_from(name), STR(BUILD_UNIT_SUFFIX));
}

struct error *build_records_read(const char *folder, build_record_list *ret)
{
	CLEANUP(strings_deinit) struct strings names = { 0 };
	struct error *err = path_list(folder, is_record, &names);
	for (size_t i = 0; i < names.count; i++) {
		struct build_record record = { .stem = path_join(folder, names.items[i]) };
		if (build_unit_read(record.stem, &record.unit)) {
			record.stem[strlen(record.stem) - strlen(BUILD_UNIT_SUFFIX)] = '\0';
			VECTOR_PUSH(ret, record);
		} else {
			free(record.stem);
		}
	}
	return err;
}

struct scanning {
	const build_record_list *records;
	const char *build_dir;
	size_t next;
	bool *failed; // By record.
};

static struct error *scan_one(const struct build_record *record, const char *build_dir)
{
	const struct build_unit *unit = &record->unit;
	const char *within = build_dir ? path_within(unit->source, build_dir) : NULL;
	bool kept = within && (strncmp(within, "headers/", 8) == 0 || strstr(within, "/headers/"));
	AUTO_FREE char *preprocessed = format("%s.ii", unit->source);
	AUTO_FREE char *path = format("%s" BUILD_INCLUDES_SUFFIX, record->stem);
	CLEANUP(build_includes_deinit) struct build_includes includes = { 0 };
	struct error *err = build_scan(unit, kept ? preprocessed : NULL, &includes);
	return err ? err : build_includes_write(path, &includes);
}

static void *scan_some(void *argument)
{
	struct scanning *scanning = argument;
	for (size_t i; (i = FETCH_ADD(&scanning->next, 1)) < scanning->records->count;) {
		const struct build_record *record = &scanning->records->items[i];
		// Fortran and compiled modules have no includes of this kind.
		if (!record->unit.arguments.count || build_is_fortran(record->unit.source) ||
		    strcmp(path_extension(record->unit.source), ".pcm") == 0)
			continue;
		struct error *err = scan_one(record, scanning->build_dir);
		scanning->failed[i] = err;
		error_destroy(err);
	}
	return NULL;
}

size_t build_records_scan(const build_record_list *records, const char *build_dir, unsigned jobs,
			  const struct build_unit **ret_failed)
{
	AUTO_FREE bool *failed = allocate(records->count, sizeof(bool));
	struct scanning scanning = { .records = records, .build_dir = build_dir, .failed = failed };
	struct crew crew = { 0 };
	crew_start(&crew, LESSER(jobs, CREW_MAX) - 1, scan_some, &scanning);
	scan_some(&scanning);
	crew_join(&crew);
	size_t count = 0;
	for (size_t i = 0; i < records->count; i++) {
		if (failed[i] && !count++)
			*ret_failed = &records->items[i].unit;
	}
	return count;
}
