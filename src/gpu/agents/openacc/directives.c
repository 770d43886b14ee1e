/* The entry points that GCC turns directives into, as libgomp's libgomp_g.h declares them. */
#include "gpu/agents/openacc/openacc.h"

#include <stdarg.h>

// From GCC's gomp-constants.h.
#define ON_HOST(flags) (~(flags)&1)
#define LAUNCH_CODE(tag) ((tag) >> 28)
#define LAUNCH_OPERAND 0xffffu
enum { LAUNCH_DIMENSIONS = 1, LAUNCH_ASYNC, LAUNCH_WAIT };

#define REGIONS_MAX 64
#define WAITS_MAX 8

/** A variadic tail. It is passed on whole, since callees read only what they were told of. */
struct tail {
	unsigned count;
	unsigned words[20];
};

#define FOUR(words, i) (words)[i], (words)[(i) + 1], (words)[(i) + 2], (words)[(i) + 3]
#define TAIL(w) FOUR(w, 0), FOUR(w, 4), FOUR(w, 8), FOUR(w, 12), FOUR(w, 16)

#define NEXT(function, caller)                                                \
	__extension__({                                                       \
		static void *cache;                                           \
		(__typeof__(&(function)))acc_next(&cache, #function, caller); \
	})

struct directive {
	struct acc_call call;
	struct gathered gathered;
	bool nested;
	const void *caller;
	uint64_t bytes;
	size_t size;
	char text[256];
};

/** Where this thread's open data regions began: the call that ends one is on no useful line. */
static __thread struct {
	size_t depth;
	struct region {
		const void *caller;
		bool host_data;
	} open[REGIONS_MAX];
} regions;

static const char *const clauses[256] = {
	[0x00] = "create",
	[0x01] = "copyin",
	[0x02] = "copyout",
	[0x03] = "copy",
	[0x06] = "present",
	[0x07] = "delete",
	[0x09] = "device_resident",
	[0x0c] = "firstprivate",
	[0x0e] = "use_device",
	[0x10] = "use_device",
	[0x11] = "copyin",
	[0x12] = "copyout",
	[0x13] = "copy",
	[0x17] = "delete",
	[0x80] = "create",
	[0x81] = "copyin",
	[0x82] = "copyout",
	[0x83] = "copy",
};

static void add_clause(struct directive *directive, const char *name, int64_t value)
{
	char digits[24], *end = digits + sizeof(digits), *digit = end;
	uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
	*--digit = ')';
	do {
		*--digit = (char)('0' + rest % 10);
	} while (rest /= 10);
	if (value < 0)
		*--digit = '-';
	*--digit = '(';

	char *p = directive->text + directive->size;
	if (directive->size + strlen(name) + sizeof(digits) + 4 < sizeof(directive->text)) {
		*p = ' ';
		p = mempcpy(stpcpy(p + (directive->size > 0), name), digit, (size_t)(end - digit));
	} else if (p[-1] != '.') {
		p = mempcpy(p, "...", 3);
	}
	directive->size = (size_t)(p - directive->text);
}

/** These are requests: what is present already is not copied. */
static void add_clauses(struct directive *directive, size_t count, const size_t *sizes,
			const unsigned short *kinds, bool is_update)
{
	for (size_t i = 0; i < count; i++) {
		const char *name = clauses[kinds[i] & 0xff];
		if (!name)
			continue;
		add_clause(directive,
			   !is_update	? name :
			   kinds[i] & 1 ? "device" :
					  "self",
			   (int64_t)sizes[i]);
		// Clauses that can move data have a direction, and none of these bits.
		directive->bytes += kinds[i] & 3 && !(kinds[i] & 0x0c) ? sizes[i] : 0;
	}
}

EXPORTED any_function acc_is_present;

static void list_gathered(struct directive *directive, size_t count, void **addresses,
			  const size_t *sizes, const unsigned short *kinds)
{
	struct gathered *gathered = &directive->gathered;
	gathered->addresses = addresses;
	gathered->clause_count = count;
	gathered->count = 0;
	directive->call.gathered = gathered;
	for (size_t i = 0; i < count && gathered->count < GATHERED_MAX; i++) {
		bool uploads = (kinds[i] & 0x7d) == 1; // copyin or copy
		if (uploads && work_hashes(sizes[i]) && sizes[i] <= GATHERED_BYTES_MAX &&
		    addresses[i] &&
		    !(int)acc_is_present((word)addresses[i], sizes[i], 0, 0, 0, 0, 0, 0))
			gathered->variables[gathered->count++] =
				(struct str){ addresses[i], sizes[i] };
	}
}

static void begin(struct directive *directive, const char *name, unsigned kinds, const void *caller)
{
	directive->call = (struct acc_call){ .async = ASYNC_NONE };
	directive->nested = acc_thread.call;
	directive->caller = caller;
	directive->bytes = directive->size = 0;
	if (!directive->nested)
		acc_enter(&directive->call, name, caller, work_keeps(kinds));
}

static void end(struct directive *directive)
{
	if (directive->nested)
		return;
	struct fields fields;
	fields.size = 0;
	if (directive->bytes)
		fields_put(&fields, FIELD_BYTES, (int64_t)directive->bytes);
	if (directive->call.async != ASYNC_NONE)
		fields_put(&fields, FIELD_ASYNC, directive->call.async);
	else
		fields_put(&fields, FIELD_BLOCKING,
			   directive->call.waits ? BLOCKS_FOR_EARLIER_WORK : BLOCKS_FOR_OWN_WORK);
	if (directive->size)
		fields_put_text(&fields, FIELD_DETAIL,
				(struct str){ directive->text, directive->size });
	plugin_explain(directive->caller);
	acc_leave(&directive->call, &fields);
}

EXPORTED void GOACC_wait(int async, int count, ...);

/** Returns how many are left to pass on. Those beyond WAITS_MAX are waited for here and now. */
static int take_waits(struct directive *directive, struct tail *tail, int count, va_list *args)
{
	directive->call.waits |= count != 0;
	for (int i = 0; i < count; i++) {
		int queue = va_arg(*args, int);
		add_clause(directive, "wait", queue);
		if (i < WAITS_MAX)
			tail->words[tail->count++] = (unsigned)queue;
		else
			NEXT(GOACC_wait, directive->caller)(directive->call.async, 1, queue);
	}
	return LESSER(count, WAITS_MAX);
}

EXPORTED void GOACC_wait(int async, int count, ...)
{
	struct directive directive;
	struct tail tail = { 0 };
	va_list args;
	begin(&directive, "acc wait", KEEP_WAIT, CALLER());
	directive.call.async = async;
	directive.call.waits = true;
	va_start(args, count);
	count = take_waits(&directive, &tail, count, &args);
	va_end(args);
	NEXT(GOACC_wait, CALLER())(async, count, TAIL(tail.words));
	end(&directive);
}

static void take_launch(struct directive *directive, struct tail *tail, va_list *args)
{
	const unsigned room = ARRAY_SIZE(tail->words) - 1;
	for (unsigned tag; tail->count < room && (tag = va_arg(*args, unsigned));) {
		unsigned operand = tag & LAUNCH_OPERAND, at = tail->count++, follow = room;
		tail->words[at] = tag;
		if (LAUNCH_CODE(tag) == LAUNCH_WAIT && tail->count + WAITS_MAX <= room) {
			tail->words[at] = tag - operand +
					  (unsigned)take_waits(directive, tail, (int)operand, args);
			continue;
		}
		if (LAUNCH_CODE(tag) == LAUNCH_DIMENSIONS)
			follow = (unsigned)__builtin_popcount(operand & 7);
		if (LAUNCH_CODE(tag) == LAUNCH_ASYNC)
			follow = operand == LAUNCH_OPERAND;
		// After a tag that is unknown, all that there is room for goes on as it is.
		for (; follow && tail->count < room; follow--)
			tail->words[tail->count++] = va_arg(*args, unsigned);
		if (LAUNCH_CODE(tag) == LAUNCH_ASYNC)
			directive->call.async =
				(int)(operand == LAUNCH_OPERAND ? tail->words[at + 1] : operand);
	}
}

/** parallel, kernels and serial all come here, and nothing tells which it was. */
EXPORTED void GOACC_parallel_keyed(int flags, void (*kernel)(void *), size_t count,
				   void **addresses, size_t *sizes, unsigned short *kinds, ...)
{
	struct directive directive;
	struct tail tail = { 0 };
	va_list args;
	begin(&directive, "acc compute", KEEP_LAUNCH | KEEP_DATA, CALLER());
	directive.call.kernel = (const void *)kernel;
	add_clauses(&directive, count, sizes, kinds, false);
	list_gathered(&directive, count, addresses, sizes, kinds);
	va_start(args, kinds);
	take_launch(&directive, &tail, &args);
	va_end(args);
	if (ON_HOST(flags))
		lever_private_note(
			"an OpenACC region ran on the host and moved nothing, as its if clause was false",
			0);
	NEXT(GOACC_parallel_keyed, CALLER())
	(flags, kernel, count, addresses, sizes, kinds, TAIL(tail.words));
	end(&directive);
}

EXPORTED void GOACC_data_start(int flags, size_t count, void **addresses, size_t *sizes,
			       unsigned short *kinds)
{
	struct region region = { CALLER(), false };
	for (size_t i = 0; i < count; i++)
		region.host_data |= (kinds[i] & 0xff) == 0x0e || (kinds[i] & 0xff) == 0x10;
	if (regions.depth++ < REGIONS_MAX)
		regions.open[regions.depth - 1] = region;

	struct directive directive;
	begin(&directive, region.host_data ? "acc host_data" : "acc data", KEEP_DATA, CALLER());
	add_clauses(&directive, count, sizes, kinds, false);
	list_gathered(&directive, count, addresses, sizes, kinds);
	NEXT(GOACC_data_start, CALLER())(flags, count, addresses, sizes, kinds);
	end(&directive);
}

EXPORTED void GOACC_data_end(void)
{
	struct region region = { CALLER(), false };
	if (regions.depth && --regions.depth < REGIONS_MAX)
		region = regions.open[regions.depth];

	struct directive directive;
	begin(&directive, region.host_data ? "acc end host_data" : "acc end data", KEEP_DATA,
	      region.caller);
	NEXT(GOACC_data_end, CALLER())();
	end(&directive);
}

EXPORTED void GOACC_declare(int flags, size_t count, void **addresses, size_t *sizes,
			    unsigned short *kinds)
{
	struct directive directive;
	begin(&directive, "acc declare", KEEP_DATA, CALLER());
	add_clauses(&directive, count, sizes, kinds, false);
	NEXT(GOACC_declare, CALLER())(flags, count, addresses, sizes, kinds);
	end(&directive);
}

#define DATA_DIRECTIVE(function, name, keep, is_update)                                  \
	EXPORTED void function(int flags, size_t count, void **addresses, size_t *sizes, \
			       unsigned short *kinds, int async, int waits, ...)         \
	{                                                                                \
		struct directive directive;                                              \
		struct tail tail = { 0 };                                                \
		va_list args;                                                            \
		begin(&directive, name, keep, CALLER());                                 \
		directive.call.async = async;                                            \
		add_clauses(&directive, count, sizes, kinds, is_update);                 \
		va_start(args, waits);                                                   \
		waits = take_waits(&directive, &tail, waits, &args);                     \
		va_end(args);                                                            \
		NEXT(function, CALLER())                                                 \
		(flags, count, addresses, sizes, kinds, async, waits, TAIL(tail.words)); \
		end(&directive);                                                         \
	}

DATA_DIRECTIVE(GOACC_update, "acc update", KEEP_COPY, true)
DATA_DIRECTIVE(GOACC_enter_data, "acc enter data", KEEP_DATA, false)
DATA_DIRECTIVE(GOACC_exit_data, "acc exit data", KEEP_DATA, false)
DATA_DIRECTIVE(GOACC_enter_exit_data, "acc enter or exit data", KEEP_DATA, false) // Before GCC 12.
