/*
 * Stands in for MPI's functions. Fortran's bindings reach the C library through the PMPI_ names, so
 * those are taken too; the Fortran names are taken only to learn where the program called from.
 */
#include "mpi/agent/calls.h"
#include "runtime/agent.h"

#include <dlfcn.h>
#include <stdio.h>

#define CANARY 0x6c657665726d7069
#define NO_SUCH_CALL 16 // Any error code will do.

/** Any argument of an MPI call fits one, and is passed as one. */
typedef long word;

// clang-format off
#define CALL_NAME(name, lower, count) "MPI_" #name,
#define LARGE_CALL_NAME(name, lower, count) "MPI_" #name "_c",
static const char *const names[CALL_COUNT] = {
	"MPI_Init", "MPI_Init_thread", "MPI_Finalize",
	MPI_CALLS(CALL_NAME)
	MPI_LARGE_CALLS(LARGE_CALL_NAME)
};
// clang-format on

static void *wrappers[CALL_COUNT];

static __thread __attribute__((tls_model("initial-exec"))) struct {
	// A word in the frame of the wrapped call that the thread is in. If an error handler has
	// thrown or jumped out of that, later calls are above the word, or have written over it.
	uintptr_t frame;
	const void *fortran_caller;
} self;

static bool is_ours(const void *address)
{
	Dl_info theirs, ours;
	return dladdr(address, &theirs) && dladdr(wrappers, &ours) &&
	       theirs.dli_fbase == ours.dli_fbase;
}

/** Python and the like load MPI into a scope of its own, which RTLD_NEXT does not search. */
static void *find_next(const char *symbol, const void *caller)
{
	static void *scope;
	KEEP_ERRNO();
	void *found = dlsym(RTLD_NEXT, symbol), *known = LOAD(&scope);
	if (!found && known)
		found = dlsym(known, symbol);
	Dl_info object;
	if (!found && dladdr(caller, &object)) {
		void *handle = dlopen(object.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
		found = handle ? dlsym(handle, symbol) : NULL;
		found = found && !is_ours(found) ? found : NULL;
		if (found)
			STORE(&scope, handle);
	}
	dlerror();
	return found;
}

static __attribute__((noinline)) void *next_of(void **cache, const char *symbol, const void *caller)
{
	void *next = LOAD(cache);
	if (UNLIKELY(!next))
		STORE(cache, next = find_next(symbol, caller));
	return next;
}

/** Returns why not, or NULL. */
static const char *load_wrappers(const struct call *call, char *text, size_t size)
{
	void *ours = dlopen(LEVER_MPI_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
	void *theirs = find_next("PMPI_Init", call->caller);
	Dl_info object;
	if (!ours || dlsym(ours, "PMPI_Init") != theirs) {
		snprintf(text, size,
			 "no MPI call was recorded: the program uses %s, and lever was built for "
			 "%s; build lever with the program's MPI, as with cmake "
			 "-DMPI_C_COMPILER=/path/to/mpicc",
			 dladdr(theirs ? theirs : call->next, &object) ? object.dli_fname :
									 "another MPI",
			 LEVER_MPI_LIBRARY);
		return text;
	}

	const char *path = dladdr(wrappers, &object) ? object.dli_fname : "";
	const char *slash = strrchr(path, '/');
	snprintf(text, size, "%.*sliblever-" LEVER_MPI_AGENT "-calls.so",
		 slash ? (int)(slash + 1 - path) : 0, path);
	void *library = dlopen(text, RTLD_NOW);
	if (!library) {
		snprintf(text, size, "no MPI call was recorded: %s; install lever again",
			 dlerror());
		return text;
	}
	for (int number = 0; number < CALL_COUNT; number++) {
		snprintf(text, size, WRAPPER_PREFIX "%s", names[number] + strlen("MPI_"));
		STORE(&wrappers[number], dlsym(library, text));
	}
	return NULL;
}

static void start(const struct call *call)
{
	static bool tried;
	if (!SWAP_IF(&tried, false, true))
		return;
	char text[PATH_MAX];
	KEEP_ERRNO();
	const char *why = load_wrappers(call, text, sizeof(text));
	if (why)
		lever_private_note(why, 0);
	dlerror();
}

static bool starts_mpi(enum call_number number)
{
#if LEVER_MPI_4
	if (number == CALL_Session_init)
		return true;
#endif
	return number == CALL_Init || number == CALL_Init_thread;
}

/** The wrapper to call, or NULL to go straight on. */
static __attribute__((noinline)) void *enter(struct call *call, enum call_number number,
					     volatile uintptr_t *canary)
{
	uintptr_t frame = (uintptr_t)canary;
	// Other ranks count on this one's MPI_Finalize, so its wrapper sees to nesting itself.
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	if (frame < self.frame && *(volatile uintptr_t *)self.frame == CANARY &&
	    number != CALL_Finalize)
		return NULL;
	if (starts_mpi(number))
		start(call);
	void *wrapper = LOAD(&wrappers[number]);
	if (wrapper) {
		*canary = CANARY;
		self.frame = frame;
		call->guard = &self.frame;
		call->name = names[number];
		call->caller = self.fortran_caller ? self.fortran_caller : call->caller;
		self.fortran_caller = NULL;
	}
	return wrapper;
}

// clang-format off
#define LIST_1(X) X(a)
#define LIST_2(X) LIST_1(X), X(b)
#define LIST_3(X) LIST_2(X), X(c)
#define LIST_4(X) LIST_3(X), X(d)
#define LIST_5(X) LIST_4(X), X(e)
#define LIST_6(X) LIST_5(X), X(f)
#define LIST_7(X) LIST_6(X), X(g)
#define LIST_8(X) LIST_7(X), X(h)
#define LIST_9(X) LIST_8(X), X(i)
#define LIST_10(X) LIST_9(X), X(j)
#define LIST_11(X) LIST_10(X), X(k)
#define LIST_12(X) LIST_11(X), X(l)
#define LIST_13(X) LIST_12(X), X(m)
// clang-format on
#define DECLARE(name) word name
#define PASS(name) name

// NOLINTBEGIN(bugprone-macro-parentheses): these are lists, of parameters and of arguments.
#define C_ENTRY(symbol, number, parameters, arguments, wrapper_parameters, wrapper_arguments)    \
	LEVER_API int symbol parameters                                                          \
	{                                                                                        \
		static void *cache;                                                              \
		struct call call = { NULL, CALLER(), NULL, next_of(&cache, #symbol, CALLER()) }; \
		if (!call.next)                                                                  \
			return NO_SUCH_CALL;                                                     \
		volatile uintptr_t canary;                                                       \
		void *wrapper = enter(&call, number, &canary);                                   \
		if (!wrapper)                                                                    \
			return ((int(*) parameters)call.next)arguments;                          \
		int result = ((int(*) wrapper_parameters)wrapper)wrapper_arguments;              \
		self.frame = 0;                                                                  \
		return result;                                                                   \
	}

#define FORTRAN_ENTRY(symbol, parameters, arguments)             \
	LEVER_API void symbol parameters                         \
	{                                                        \
		static void *cache;                              \
		void *next = next_of(&cache, #symbol, CALLER()); \
		self.fortran_caller = CALLER();                  \
		if (next)                                        \
			((void(*) parameters)next) arguments;    \
		self.fortran_caller = NULL;                      \
	}
// NOLINTEND(bugprone-macro-parentheses)

#define C_ENTRIES(name, ...) \
	C_ENTRY(MPI_##name, CALL_##name, __VA_ARGS__) C_ENTRY(PMPI_##name, CALL_##name, __VA_ARGS__)
#define C_LISTS(count)                                                                         \
	(LIST_##count(DECLARE)), (LIST_##count(PASS)), (struct call *, LIST_##count(DECLARE)), \
		(&call, LIST_##count(PASS))
#define FORTRAN_ENTRIES(lower, ...) \
	FORTRAN_ENTRY(mpi_##lower##_, __VA_ARGS__) FORTRAN_ENTRY(mpi_##lower##_f08_, __VA_ARGS__)
// The lengths of up to two strings follow the arguments. Where there are none, nothing reads them.
#define FORTRAN_LISTS(count) \
	(LIST_##count(DECLARE), word error, word y, word z), (LIST_##count(PASS), error, y, z)
#define ENTRIES(name, lower, count) \
	C_ENTRIES(name, C_LISTS(count)) FORTRAN_ENTRIES(lower, FORTRAN_LISTS(count))
// MPICH's mpi_f08 has other names for calls that take a buffer, and for their large forms.
#define MORE_FORTRAN_ENTRIES(lower, ...)                 \
	FORTRAN_ENTRY(mpi_##lower##_f08ts_, __VA_ARGS__) \
	FORTRAN_ENTRY(mpi_##lower##_f08ts_large_, __VA_ARGS__)
#define LARGE_ENTRIES(name, lower, count) \
	C_ENTRIES(name##_c, C_LISTS(count)) MORE_FORTRAN_ENTRIES(lower, FORTRAN_LISTS(count))

// clang-format off
MPI_CALLS(ENTRIES)
MPI_LARGE_CALLS(LARGE_ENTRIES)
C_ENTRIES(Init, C_LISTS(2))
C_ENTRIES(Init_thread, C_LISTS(4))
C_ENTRIES(Finalize, (void), (), (struct call *), (&call))
FORTRAN_ENTRIES(init, (word error), (error))
FORTRAN_ENTRIES(init_thread, FORTRAN_LISTS(2))
FORTRAN_ENTRIES(finalize, (word error), (error))
