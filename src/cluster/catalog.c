#include "cluster/catalog.h"

void catalog_map_deinit(struct catalog_map *map)
{
	free(map->strings);
	free(map->sites);
	free(map->stacks);
}

void catalog_pack(const struct catalog *catalog, struct parcel *parcel)
{
	parcel_put_number(parcel, intern_count(&catalog->strings));
	for (uint32_t i = 0; i < intern_count(&catalog->strings); i++)
		parcel_put_text(parcel, catalog_string(catalog, i).data,
				catalog_string(catalog, i).size);
	parcel_put_number(parcel, intern_count(&catalog->sites));
	for (uint32_t i = 0; i < intern_count(&catalog->sites); i++)
		PARCEL_PUT(parcel, *catalog_site(catalog, i));
	parcel_put_number(parcel, catalog_stack_count(catalog));
	for (uint32_t i = 0; i < catalog_stack_count(catalog); i++)
		PARCEL_PUT(parcel, *catalog_frame(catalog, i));
	parcel_put_number(parcel, catalog_process_count(catalog));
	parcel_put(parcel, catalog->processes.data, catalog->processes.size);
	parcel_put_number(parcel, catalog_track_count(catalog));
	parcel_put(parcel, catalog->tracks.data, catalog->tracks.size);
}

struct catalog_map catalog_merge(struct catalog *catalog, struct parcel *parcel)
{
	size_t count = parcel_get_number(parcel), size;
	uint32_t *strings = allocate(count, sizeof(*strings));
	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *text = parcel_get_text(parcel, &size);
		strings[i] = lvr_catalog_add_string(catalog, (struct str){ text, size });
	}
	count = parcel_get_number(parcel);
	uint32_t *sites = allocate(count, sizeof(*sites));
	for (size_t i = 0; i < count; i++) {
		struct site site;
		PARCEL_GET(parcel, site);
		site.name = strings[site.name];
		site.file = strings[site.file];
		site.category = strings[site.category];
		sites[i] = lvr_catalog_add_site(catalog, site);
	}
	count = parcel_get_number(parcel);
	uint32_t *stacks = allocate(count, sizeof(*stacks));
	for (size_t i = 0; i < count; i++) {
		struct stack_frame frame;
		PARCEL_GET(parcel, frame);
		frame.caller = stacks[frame.caller];
		frame.function = sites[frame.function];
		frame.file = strings[frame.file];
		stacks[i] = lvr_catalog_add_frame(catalog, frame);
	}

	struct catalog_map map = { strings, sites, stacks, catalog_track_count(catalog) };
	uint32_t first_process = catalog_process_count(catalog);
	for (count = parcel_get_number(parcel); count; count--) {
		struct process process;
		PARCEL_GET(parcel, process);
		process.name = strings[process.name];
		process.session = strings[process.session];
		process.pid_text = strings[process.pid_text];
		lvr_catalog_add_process(catalog, process);
	}
	for (count = parcel_get_number(parcel); count; count--) {
		struct track track;
		PARCEL_GET(parcel, track);
		track.process += first_process;
		track.name = strings[track.name];
		track.tid_text = strings[track.tid_text];
		lvr_catalog_add_track(catalog, track);
	}
	must(!catalog->exhausted);
	return map;
}
