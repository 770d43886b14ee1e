#include "symbols/demangle.h"

#include "util/memory.h"

#include <ctype.h>
#include <pthread.h>
#include <setjmp.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 // Or libiberty's header declares it again.
#include <demangle.h>

// A short symbol can stand for an exponentially long name.
#define NAME_BYTES_MAX (60u << 10)
// libiberty keeps its work on the stack, and so refuses a longer symbol unless it is told not to.
#define SHORT_SYMBOL_BYTES (DEMANGLE_RECURSION_LIMIT / 2)
#define LONG_SYMBOL_BYTES_MAX (1u << 20)
#define STACK_PER_SYMBOL_BYTE 512
#define STACK_BASE_BYTES (4u << 20)

struct demangling {
	const char *symbol;
	VECTOR(char) name;
	jmp_buf too_long;
	bool done;
};

enum outcome { NOT_DEMANGLED, DEMANGLED, TOO_LONG };

static void append(const char *text, size_t size, void *context)
{
	struct demangling *work = context;
	VECTOR_RESERVE(&work->name, work->name.count + size + 1);
	memcpy(work->name.items + work->name.count, text, size);
	work->name.count += size;
	if (work->name.count > NAME_BYTES_MAX)
		longjmp(work->too_long, 1);
}

static enum outcome attempt(struct demangling *work,
			    int (*demangler)(const char *, int, demangle_callbackref, void *),
			    int options)
{
	work->name.count = 0;
	if (setjmp(work->too_long))
		return TOO_LONG;
	return demangler(work->symbol, options, append, work) ? DEMANGLED : NOT_DEMANGLED;
}

static void *run_libiberty(void *context)
{
	struct demangling *work = context;
	// Rust goes first: its older symbols are valid C++ ones too.
	enum outcome outcome = attempt(work, rust_demangle_callback, 0);
	if (outcome == NOT_DEMANGLED && work->symbol[1] == 'Z') {
		int options = DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
		outcome = attempt(work, cplus_demangle_v3_callback, options | DMGL_PARAMS);
		// The return type comes first, and might leave no room for the name.
		if (outcome == TOO_LONG)
			outcome = attempt(work, cplus_demangle_v3_callback, options);
	}
	if (outcome == TOO_LONG)
		memset(work->name.items + work->name.count - strlen("..."), '.', strlen("..."));
	work->done = outcome != NOT_DEMANGLED;
	return NULL;
}

static void run_on_large_stack(struct demangling *work, size_t stack_bytes)
{
	pthread_attr_t attributes;
	pthread_t thread;
	pthread_attr_init(&attributes);
	if (pthread_attr_setstacksize(&attributes, stack_bytes) == 0 &&
	    pthread_create(&thread, &attributes, run_libiberty, work) == 0)
		pthread_join(thread, NULL);
	pthread_attr_destroy(&attributes);
}

static char *from_cpp_or_rust(const char *symbol)
{
	struct demangling work = { .symbol = symbol };
	size_t size = strlen(symbol);
	if (size <= SHORT_SYMBOL_BYTES)
		run_libiberty(&work);
	else if (size <= LONG_SYMBOL_BYTES_MAX)
		run_on_large_stack(&work, STACK_BASE_BYTES + size * STACK_PER_SYMBOL_BYTE);
	char *name = work.done && work.name.count ?
			     format("%.*s", (int)work.name.count, work.name.items) :
			     NULL;
	free(work.name.items);
	return name;
}

/** "__shapes_MOD_area". A submodule's is "__shapes.round_MOD_area". */
static char *from_gfortran(const char *symbol)
{
	const char *module = symbol + strlen("__"), *mark = strstr(module, "_MOD_");
	return mark ? format("%.*s::%s", (int)(mark - module), module, mark + strlen("_MOD_")) :
		      NULL;
}

/** "_QMshapesFareaPside": a capital for a module, submodule, host or procedure, then its name. */
static char *from_flang(const char *symbol)
{
	char *name = NULL;
	const char *at = symbol + strlen("_Q");
	for (char kind; (kind = *at) && strchr("MSFP", kind);) {
		const char *part = ++at;
		while (*at && !isupper((unsigned char)*at))
			at++;
		if (at > part)
			format_append(&name, "%s%.*s", name ? "::" : "", (int)(at - part), part);
		if (kind == 'P' && !*at)
			return name;
	}
	free(name);
	return NULL;
}

char *demangle(const char *symbol)
{
	char *name = NULL;
	if (strncmp(symbol, "_Z", 2) == 0 || strncmp(symbol, "_R", 2) == 0)
		name = from_cpp_or_rust(symbol);
	else if (strncmp(symbol, "_Q", 2) == 0)
		name = from_flang(symbol);
	else if (strncmp(symbol, "__", 2) == 0)
		name = from_gfortran(symbol);
	return name ? name : format("%s", symbol);
}
