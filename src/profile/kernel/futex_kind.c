#include "profile/kernel/futex_kind.h"

#define FUNCTIONS_MAX 12

/** Parts of the names that glibc, musl, Rust's library and the OpenMP runtimes use. */
static const struct {
	const char *part;
	enum wait_kind kind;
} functions[] = {
	{ "pthread_mutex_", WAIT_LOCK },
	{ "pthread_rwlock_", WAIT_LOCK },
	{ "lll_lock_", WAIT_LOCK },
	{ "Mutex::lock_contended", WAIT_LOCK },
	{ "RwLock::read_contended", WAIT_LOCK },
	{ "RwLock::write_contended", WAIT_LOCK },
	{ "pthread_cond_", WAIT_CONDITION },
	{ "Condvar::", WAIT_CONDITION },
	{ "sem_wait", WAIT_SEMAPHORE },
	{ "sem_timedwait", WAIT_SEMAPHORE },
	{ "sem_clockwait", WAIT_SEMAPHORE },
	{ "pthread_barrier_", WAIT_BARRIER },
	{ "pthread_join", WAIT_JOIN },
	{ "pthread_clockjoin", WAIT_JOIN },
	{ "GOMP_", WAIT_OPENMP },
	{ "gomp_", WAIT_OPENMP },
	{ "__kmp", WAIT_OPENMP },
};

static bool is_in_openmp(const struct code_target *function)
{
	const char *module = function->module;
	return module && (strstr(module, "/libgomp.so") || strstr(module, "/libomp.so") ||
			  strstr(module, "/libiomp5.so"));
}

static enum wait_kind kind_of(const struct code_target *function)
{
	if (is_in_openmp(function))
		return WAIT_OPENMP;
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		if (strstr(function->name, functions[i].part))
			return functions[i].kind;
	}
	return WAIT_FUTEX;
}

enum wait_kind futex_kind(const struct code_index *code, const uint32_t *places, size_t depth)
{
	enum wait_kind found = WAIT_FUTEX;
	size_t seen = 0;
	for (size_t i = 0; i < depth && seen < FUNCTIONS_MAX; i++) {
		for (struct place place = code_index_place(code, places[i]); place.function;
		     place = code_index_place(code, place.outer)) {
			const struct code_target *function = &code->targets.items[place.function];
			enum wait_kind kind = kind_of(function);
			// An OpenMP runtime may itself wait on a lock or a condition.
			if (kind == WAIT_OPENMP)
				return kind;
			if (kind == WAIT_FUTEX && function->in_scope)
				return found;
			found = found == WAIT_FUTEX ? kind : found;
			seen++;
		}
	}
	return found;
}

bool futex_is_wrapped(const struct code_index *code, const uint32_t *places, size_t depth)
{
	for (size_t i = 0; i < depth && places[i] && places[i] != PLACE_GAP; i++) {
		struct place place = code_index_place(code, places[i]);
		const struct code_target *function = &code->targets.items[place.function];
		if (!place.function) // Such are the places of lever's agents.
			return true;
		if (!is_in_openmp(function) &&
		    !(function->module && strstr(function->module, "/libc.so")))
			break;
	}
	return false;
}
