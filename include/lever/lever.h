/* SPDX-License-Identifier: MIT */
/*
 * lever: mark the parts of a program that you want timed.
 *
 *	void parse(void)
 *	{
 *		LEVER_FUNCTION();
 *		...
 *	}
 *
 * Nothing is recorded until `lever record`, the LEVER_OUTPUT variable or lever_session_begin()
 * turns it on. With LEVER_DISABLE defined, everything here compiles to nothing, macro arguments
 * are not evaluated, and the library is not needed.
 *
 * All calls are thread-safe and leave errno alone. All but the session calls may be made from
 * signal handlers. This header compiles as C99, C++11 and CUDA.
 */
#ifndef LEVER_H
#define LEVER_H

#include <stddef.h>
#include <stdint.h>

#define LEVER_VERSION_MAJOR 0
#define LEVER_VERSION_MINOR 1
#define LEVER_VERSION_PATCH 0

/** Names made at run time are cut to this many bytes, and the trace says so. */
#define LEVER_NAME_MAX 4096

#define LEVER_API __attribute__((visibility("default")))
#define LEVER_INLINE_ __inline__ __attribute__((always_inline, no_instrument_function, unused))
#define LEVER_JOIN2_(a, b) a##b
#define LEVER_JOIN_(a, b) LEVER_JOIN2_(a, b)

#ifdef __cplusplus
#define LEVER_SIGNATURE_ __PRETTY_FUNCTION__
#define LEVER_NULL_ nullptr
#define LEVER_IGNORE_(x) static_cast<void>(sizeof(x))
#define LEVER_NOTHING_ static_cast<void>(0)
extern "C" {
#else
#define LEVER_SIGNATURE_ __func__
#define LEVER_NULL_ NULL
#define LEVER_IGNORE_(x) ((void)sizeof(x))
#define LEVER_NOTHING_ ((void)0)
#endif

/** One place in the source. Its layout is ABI and no build flag changes it. */
struct lever_site {
	const char *name;
	const char *function;
	const char *file;
	uint32_t line;
	uint32_t id; /* Start at zero; the runtime assigns it. */
};

/** A stopwatch. Its layout is ABI. */
struct lever_timer {
	const char *name; /* Borrowed until the timer stops; NULL from then on. */
	int64_t start_ns;
};

#ifndef LEVER_DISABLE

#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__) && !defined(__NVCOMPILER)
#define LEVER_CALL_ LEVER_API __attribute__((nothrow, noplt))
#else
#define LEVER_CALL_ LEVER_API __attribute__((nothrow))
#endif

/** Zero when nothing is recording. Only the macros below should read it. */
LEVER_API extern uint32_t lever_armed;

/**
 * Open a zone on the calling thread. The site's strings are copied on first use, so the library
 * holding them may be unloaded later.
 *
 * Returns a token for lever_zone_end(), or 0 when nothing is recording.
 */
LEVER_CALL_ uint64_t lever_zone_begin(struct lever_site *site);

/** The same, with `size` bytes of `name`, which are copied. `site` gives the line; it may be NULL.
 */
LEVER_CALL_ uint64_t lever_zone_begin_named(struct lever_site *site, const char *name, size_t size);

/**
 * Close a zone on the thread that opened it. A token of 0 is ignored. Zones still open inside it,
 * as after a longjmp(), end here and show as unfinished.
 */
LEVER_CALL_ void lever_zone_end(uint64_t token);

/**
 * Open a zone that needs no token. lever_end() closes it, if it is then the calling thread's
 * innermost; an end that finds some other kind of zone there is ignored, and counted.
 */
LEVER_CALL_ void lever_begin(const char *name);
LEVER_CALL_ void lever_begin_sized(const char *name, size_t size);
LEVER_CALL_ void lever_begin_at(struct lever_site *site);
LEVER_CALL_ void lever_end(void);

/** Record an instant, or a value over time. Counters of one name and process share a graph. */
LEVER_CALL_ void lever_mark(const char *name);
LEVER_CALL_ void lever_mark_at(struct lever_site *site);
LEVER_CALL_ void lever_counter(const char *name, double value);
LEVER_CALL_ void lever_counter_at(struct lever_site *site, double value);

/**
 * Link the innermost open zone to one on another thread of this process. Each end is linked to the
 * latest begin with the same id, so an id may be used again, and one begin may have many ends.
 */
LEVER_CALL_ void lever_flow_begin(uint64_t id);
LEVER_CALL_ void lever_flow_end(uint64_t id);

/**
 * Progress points, by which `lever causal` measures a program. They record nothing in a trace.
 * Points of one name are one point, in every process. A request may end on another thread than it
 * began on. A site serves only one of these calls.
 */
LEVER_CALL_ void lever_progress_at(struct lever_site *site);
LEVER_CALL_ void lever_progress_sized(const char *name, size_t size);
LEVER_CALL_ void lever_latency_begin_at(struct lever_site *site);
LEVER_CALL_ void lever_latency_end_at(struct lever_site *site);

/** Name the calling thread in traces, in up to 255 bytes. The default is its pthread name. */
LEVER_CALL_ void lever_thread_name(const char *name);

/**
 * Record to `path` (NULL: "results.json") until lever_session_end() or exit. A path that ends in
 * ".json" gets a Chrome trace, any other a .lever trace. A file already there is kept as
 * PATH.old, and a session already open is ended first.
 *
 * Both return 0, or an errno value after saying on stderr what went wrong.
 */
LEVER_CALL_ int lever_session_begin(const char *name, const char *path);
LEVER_CALL_ int lever_session_end(void);

/** Whether zones are being recorded; lets a caller skip building a name. */
LEVER_CALL_ int lever_is_recording(void);

/** Stopping prints "name: 1.23 ms" to stderr and returns the nanoseconds; a second stop, 0. */
LEVER_CALL_ struct lever_timer lever_timer_start(const char *name);
LEVER_CALL_ int64_t lever_timer_stop(struct lever_timer *timer);

#define LEVER_ARMED_() __builtin_expect(__atomic_load_n(&lever_armed, __ATOMIC_RELAXED) != 0, 0)

static LEVER_INLINE_ uint64_t lever_enter_(struct lever_site *site)
{
	return LEVER_ARMED_() ? lever_zone_begin(site) : 0;
}

static LEVER_INLINE_ uint64_t lever_enter_named_(struct lever_site *site, const char *name)
{
	return LEVER_ARMED_() ?
		       lever_zone_begin_named(site, name, name ? __builtin_strlen(name) : 0) :
		       0;
}

static LEVER_INLINE_ void lever_leave_(const uint64_t *token)
{
	if (__builtin_expect(*token != 0, 0))
		lever_zone_end(*token);
}

static LEVER_INLINE_ void lever_count_(struct lever_site *site, double value)
{
	if (LEVER_ARMED_())
		lever_counter_at(site, value);
}

#else /* LEVER_DISABLE */

/* clang-format off */
#define LEVER_UNUSED_ __attribute__((unused))
static LEVER_INLINE_ uint64_t lever_zone_begin(struct lever_site *s LEVER_UNUSED_) { return 0; }
static LEVER_INLINE_ uint64_t lever_zone_begin_named(struct lever_site *s LEVER_UNUSED_,
	const char *n LEVER_UNUSED_, size_t z LEVER_UNUSED_) { return 0; }
static LEVER_INLINE_ void lever_zone_end(uint64_t t LEVER_UNUSED_) {}
static LEVER_INLINE_ void lever_begin(const char *n LEVER_UNUSED_) {}
static LEVER_INLINE_ void lever_begin_sized(const char *n LEVER_UNUSED_, size_t z LEVER_UNUSED_) {}
static LEVER_INLINE_ void lever_begin_at(struct lever_site *s LEVER_UNUSED_) {}
static LEVER_INLINE_ void lever_end(void) {}
static LEVER_INLINE_ void lever_mark(const char *n LEVER_UNUSED_) {}
static LEVER_INLINE_ void lever_mark_at(struct lever_site *s LEVER_UNUSED_) {}
static LEVER_INLINE_ void lever_counter(const char *n LEVER_UNUSED_, double v LEVER_UNUSED_) {}
static LEVER_INLINE_ void lever_counter_at(struct lever_site *s LEVER_UNUSED_,
	double v LEVER_UNUSED_) {}
static LEVER_INLINE_ void lever_flow_begin(uint64_t i LEVER_UNUSED_) {}
static LEVER_INLINE_ void lever_flow_end(uint64_t i LEVER_UNUSED_) {}
static LEVER_INLINE_ void lever_progress_at(struct lever_site *s LEVER_UNUSED_) {}
static LEVER_INLINE_ void lever_progress_sized(const char *n LEVER_UNUSED_,
	size_t z LEVER_UNUSED_) {}
static LEVER_INLINE_ void lever_latency_begin_at(struct lever_site *s LEVER_UNUSED_) {}
static LEVER_INLINE_ void lever_latency_end_at(struct lever_site *s LEVER_UNUSED_) {}
static LEVER_INLINE_ void lever_thread_name(const char *n LEVER_UNUSED_) {}
static LEVER_INLINE_ int lever_session_begin(const char *n LEVER_UNUSED_,
	const char *p LEVER_UNUSED_) { return 0; }
static LEVER_INLINE_ int lever_session_end(void) { return 0; }
static LEVER_INLINE_ int lever_is_recording(void) { return 0; }
static LEVER_INLINE_ struct lever_timer lever_timer_start(const char *n LEVER_UNUSED_)
	{ struct lever_timer t = { LEVER_NULL_, 0 }; return t; }
static LEVER_INLINE_ int64_t lever_timer_stop(struct lever_timer *t LEVER_UNUSED_) { return 0; }
/* clang-format on */

#endif

#ifdef __cplusplus
}
#endif

/*
 * Where a macro takes `name`, it wants a string literal, which costs nothing per call; `text` may
 * be any C string. In CUDA device code the macros do nothing, so __host__ __device__ functions
 * can use them.
 */
#if !defined(LEVER_DISABLE) && !defined(__CUDA_ARCH__)

/** Time from here to the end of the enclosing scope. */
#define LEVER_ZONE(name) LEVER_ZONE_("" name, __COUNTER__)
#define LEVER_FUNCTION() LEVER_ZONE_(LEVER_SIGNATURE_, __COUNTER__)
#define LEVER_ZONE_DYNAMIC(text) LEVER_ZONE_DYNAMIC_(text, __COUNTER__)

/** Open and close a zone that no scope fits. Pairs must nest, on one thread. */
#define LEVER_BEGIN(name) LEVER_AT_(name, if (LEVER_ARMED_()) lever_begin_at(&lever_site_))
#define LEVER_END() (LEVER_ARMED_() ? lever_end() : LEVER_NOTHING_)

#define LEVER_MARK(name) LEVER_AT_(name, if (LEVER_ARMED_()) lever_mark_at(&lever_site_))
#define LEVER_COUNTER(name, value) LEVER_AT_(name, lever_count_(&lever_site_, LEVER_DOUBLE_(value)))
#define LEVER_FLOW_BEGIN(id) lever_flow_begin(id)
#define LEVER_FLOW_END(id) lever_flow_end(id)
#define LEVER_THREAD_NAME(text) lever_thread_name(text)

/** For `lever causal`: a unit of useful work is done; a request begins; one ends. */
#define LEVER_PROGRESS(name) LEVER_AT_(name, if (LEVER_ARMED_()) lever_progress_at(&lever_site_))
#define LEVER_LATENCY_BEGIN(name) \
	LEVER_AT_(name, if (LEVER_ARMED_()) lever_latency_begin_at(&lever_site_))
#define LEVER_LATENCY_END(name) \
	LEVER_AT_(name, if (LEVER_ARMED_()) lever_latency_end_at(&lever_site_))

/** Print the time to the end of the scope on stderr. It needs no recording, and adds to none. */
#define LEVER_TIMER(text) LEVER_TIMER_AS(LEVER_JOIN_(lever_timer_, __COUNTER__), text)
/** The same as a variable, which LEVER_TIMER_STOP() can stop early. */
#define LEVER_TIMER_AS(variable, text)                                                   \
	struct lever_timer variable __attribute__((cleanup(lever_timer_stop), unused)) = \
		lever_timer_start(text)
#define LEVER_TIMER_STOP(variable) lever_timer_stop(&(variable))

#ifdef __cplusplus
#define LEVER_DOUBLE_(x) static_cast<double>(x)
#else
#define LEVER_DOUBLE_(x) ((double)(x))
#endif

#define LEVER_SITE_(variable, name) \
	static struct lever_site variable = { name, LEVER_SIGNATURE_, __FILE__, __LINE__, 0 }
#define LEVER_SCOPE_(n) \
	const uint64_t LEVER_JOIN_(lever_zone_, n) __attribute__((cleanup(lever_leave_), unused))
#define LEVER_ZONE_(name, n)                            \
	LEVER_SITE_(LEVER_JOIN_(lever_site_, n), name); \
	LEVER_SCOPE_(n) = lever_enter_(&LEVER_JOIN_(lever_site_, n))
#define LEVER_ZONE_DYNAMIC_(text, n)                  \
	LEVER_SITE_(LEVER_JOIN_(lever_site_, n), ""); \
	LEVER_SCOPE_(n) = lever_enter_named_(&LEVER_JOIN_(lever_site_, n), text)
#define LEVER_AT_(name, statement)                 \
	do {                                       \
		LEVER_SITE_(lever_site_, "" name); \
		statement;                         \
	} while (0)

#else

#define LEVER_ZONE(name) LEVER_IGNORE_("" name)
#define LEVER_FUNCTION() LEVER_NOTHING_
#define LEVER_ZONE_DYNAMIC(text) LEVER_IGNORE_(*(text))
#define LEVER_BEGIN(name) LEVER_IGNORE_("" name)
#define LEVER_END() LEVER_NOTHING_
#define LEVER_MARK(name) LEVER_IGNORE_("" name)
#define LEVER_COUNTER(name, value) (LEVER_IGNORE_("" name), LEVER_IGNORE_(+(value)))
#define LEVER_FLOW_BEGIN(id) LEVER_IGNORE_(+(id))
#define LEVER_FLOW_END(id) LEVER_IGNORE_(+(id))
#define LEVER_THREAD_NAME(text) LEVER_IGNORE_(*(text))
#define LEVER_PROGRESS(name) LEVER_IGNORE_("" name)
#define LEVER_LATENCY_BEGIN(name) LEVER_IGNORE_("" name)
#define LEVER_LATENCY_END(name) LEVER_IGNORE_("" name)
#define LEVER_TIMER(text) LEVER_IGNORE_(*(text))
#define LEVER_TIMER_AS(variable, text) LEVER_IGNORE_(*(text))
#ifdef __CUDA_ARCH__
#define LEVER_TIMER_STOP(variable) __extension__({ INT64_C(0); })
#else
#define LEVER_TIMER_STOP(variable) lever_timer_stop(LEVER_NULL_)
#endif

#endif
#endif
