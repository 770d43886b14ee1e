#include "trace/nomalloc/catalog.h"

bool lvr_catalog_init(struct catalog *catalog)
{
	*catalog = (struct catalog){ 0 };
	lvr_catalog_add_string(catalog, STR(""));
	lvr_catalog_add_site(catalog, (struct site){ 0 });
	lvr_catalog_add_frame(catalog, (struct stack_frame){ 0 });
	return !catalog->exhausted;
}

void lvr_catalog_deinit(struct catalog *catalog)
{
	lvr_intern_deinit(&catalog->strings);
	lvr_intern_deinit(&catalog->sites);
	lvr_intern_deinit(&catalog->frames);
	lvr_buffer_deinit(&catalog->processes);
	lvr_buffer_deinit(&catalog->tracks);
}

static uint32_t checked(struct catalog *catalog, uint32_t id)
{
	if (id != INTERN_NONE)
		return id;
	catalog->exhausted = true;
	return 0;
}

uint32_t lvr_catalog_add_string(struct catalog *catalog, struct str text)
{
	return checked(catalog, lvr_intern_add(&catalog->strings, text));
}

uint32_t lvr_catalog_add_site(struct catalog *catalog, struct site site)
{
	return checked(catalog, lvr_intern_add(&catalog->sites, STR_OF(site)));
}

uint32_t lvr_catalog_add_frame(struct catalog *catalog, struct stack_frame frame)
{
	return checked(catalog, lvr_intern_add(&catalog->frames, STR_OF(frame)));
}

uint32_t lvr_catalog_add_process(struct catalog *catalog, struct process process)
{
	uint32_t id = catalog_process_count(catalog);
	return checked(catalog, BUFFER_PUSH(&catalog->processes, process) ? id : INTERN_NONE);
}

uint32_t lvr_catalog_add_track(struct catalog *catalog, struct track track)
{
	uint32_t id = catalog_track_count(catalog);
	return checked(catalog, BUFFER_PUSH(&catalog->tracks, track) ? id : INTERN_NONE);
}
