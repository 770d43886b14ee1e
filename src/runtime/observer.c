#include "runtime/observer.h"

#include "runtime/process.h"
#include "wire/board.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

#define OBSERVED_SITES (1u << 20)

// So that a program needs no -ldl where that is still a library of its own.
#pragma weak dlsym
#pragma weak dlerror

const struct observer *lvr_observer;
static uint32_t *zones;

void lvr_observer_find(void)
{
	if (!dlsym || !secure_getenv(BOARD_VARIABLE))
		return;
	int saved = errno;
	const struct observer *(*find)(void) = dlsym(RTLD_DEFAULT, "lever_private_observer");
	if (find)
		STORE(&lvr_observer, find());
	else
		dlerror();
	errno = saved;
}

void lvr_observer_define(uint32_t code, const char *name, size_t size)
{
	if (!zones)
		STORE(&zones, lvr_pages(OBSERVED_SITES * sizeof(*zones)));
	if (zones && code >> 2 < OBSERVED_SITES)
		zones[code >> 2] = lvr_observer->find_zone(name, size);
}

uint32_t lvr_observer_zone(uint32_t code)
{
	return LOAD(&zones) && code >> 2 < OBSERVED_SITES ? zones[code >> 2] : 0;
}

static ALWAYS_INLINE void visit(struct lever_site *site, enum visit kind)
{
	if (!lvr_observer && (!lvr_process_is_recording() || !lvr_observer))
		return;
	uint32_t id = __atomic_load_n(&site->id, __ATOMIC_RELAXED);
	if (UNLIKELY(!id)) {
		struct str name = str_from(site->name);
		id = lvr_observer->find_point(kind != VISIT_PROGRESS, name.data, name.size);
		id = LESSER(id, INT_MAX) + 1;
		STORE(&site->id, id);
	}
	lvr_observer->visit(id - 1, kind);
}

void lever_progress_at(struct lever_site *site)
{
	visit(site, VISIT_PROGRESS);
}

void lever_latency_begin_at(struct lever_site *site)
{
	visit(site, VISIT_BEGIN);
}

void lever_latency_end_at(struct lever_site *site)
{
	visit(site, VISIT_END);
}

void lever_progress_sized(const char *name, size_t size)
{
	if (lvr_process_is_recording() && lvr_observer && name)
		lvr_observer->visit(lvr_observer->find_point(false, name, size), VISIT_PROGRESS);
}
