#include "runtime/observer.h"

#include "runtime/process.h"
#include "runtime/shm/sampler_shm.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/auxv.h>

#define HINT_SPACING_NS 20000
#define OBSERVED_SITES (1u << 20)

// So that a program needs no -ldl where that is still a library of its own.
#pragma weak dlsym
#pragma weak dlerror

const struct observer *lvr_observer;
static uint32_t *zones;

/** A static program can load no agent, but the kernel engine needs only its progress points. */
static struct sampler_shm *shm;

static uint32_t find_point(bool latency, const char *name, size_t size)
{
	return lvr_experiments_point(&shm->experiments, latency ? POINT_LATENCY : POINT_THROUGHPUT,
				     name, size);
}

static void visit_alone(uint32_t number, enum visit kind)
{
	// A hint costs a system call, so a point that is visited all the time gives few.
	static __thread uint64_t last __attribute__((tls_model("initial-exec")));
	if (number >= POINTS_MAX || shm_is_closed(shm))
		return;
	uint64_t now = kind == VISIT_PROGRESS ? (uint64_t)lvr_monotonic_ns() : 0;
	if (now && now - last < HINT_SPACING_NS)
		point_visit(&shm->experiments.points[number], kind, 0);
	else
		point_hint(number, kind);
	last = now ? now : last;
}

void lvr_observer_find(void)
{
	static const struct observer alone = { find_point,
					       visit_alone,
					       observer_find_no_zone,
					       observer_enter_no_zone,
					       observer_leave_no_zones,
					       .ignores_zones = true };
	if (!secure_getenv(SHM_VARIABLE))
		return;
	int saved = errno;
	bool is_static = !getauxval(AT_BASE);
	const struct observer *(*find)(void) =
		dlsym && !is_static ? dlsym(RTLD_DEFAULT, "lever_private_observer") : NULL;
	if (find)
		STORE(&lvr_observer, find());
	else if (!is_static && dlerror)
		dlerror();
	else if ((shm = lvr_shm_join()) && shm->experiments.in_kernel)
		STORE(&lvr_observer, &alone);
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
