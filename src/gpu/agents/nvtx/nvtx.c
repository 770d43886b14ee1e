/* NVTX loads this, by NVTX_INJECTION64_PATH, in each library that uses it. */
#define NVTX_NO_IMPL
#include "gpu/agents/work.h"
#include "util/nomalloc/hash.h"

#include <nvtx3/nvToolsExt.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CATEGORY "nvtx"
#define DEPTH_MAX 256
#define RANGES_MAX 4096
#define WIDE_MAX 1024

/** A domain's or a registered string's handle. There is one for each text, and it is never freed.
 */
struct text {
	struct text *next;
	char data[];
};

static __thread struct {
	size_t depth, too_deep;
	struct pushed {
		const void *domain;
		uint64_t token;
	} open[DEPTH_MAX];
} self;

/** Ranges that may end on another thread, and need not nest. */
static struct range {
	uint64_t id;
	int64_t start;
	uint32_t label;
} ranges[RANGES_MAX];

static uint64_t lost_ranges;

/** Not a struct intern: any thread adds without a lock, and the program keeps the pointers. */
static struct text *intern_text(const char *data)
{
	static struct text *buckets[1024];
	struct str wanted = str_from(data);
	struct text **bucket =
			    &buckets[lvr_hash(wanted.data, wanted.size, 0) % ARRAY_SIZE(buckets)],
		    *fresh = NULL;
	for (;;) {
		struct text *first = LOAD(bucket);
		for (struct text *text = first; text; text = text->next) {
			if (strcmp(text->data, wanted.data) == 0) {
				free(fresh);
				return text;
			}
		}
		KEEP_ERRNO();
		fresh = fresh ? fresh : malloc(sizeof(*fresh) + wanted.size + 1);
		if (!fresh)
			return NULL;
		fresh->next = first;
		memcpy(fresh->data, wanted.data, wanted.size + 1);
		if (SWAP_IF(bucket, first, fresh))
			return fresh;
	}
}

/** As UTF-8, whatever the locale. */
static const char *narrow(const wchar_t *wide, char ret[WIDE_MAX])
{
	char *p = ret;
	for (; wide && *wide && p + 5 < ret + WIDE_MAX; wide++) {
		uint32_t code = (uint32_t)*wide > 0x10ffff ? 0xfffd : (uint32_t)*wide;
		unsigned more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
		*p++ = (char)(more ? 0xff80u >> more | code >> 6 * more : code);
		while (more--)
			*p++ = (char)(0x80 | (code >> 6 * more & 0x3f));
	}
	*p = '\0';
	return ret;
}

#define NARROW(wide) narrow(wide, (char[WIDE_MAX]){ 0 })

static uint32_t label(const void *domain, const char *name, const void *caller)
{
	return lever_private_label(name && *name ? name : "(unnamed range)",
				   domain ? ((const struct text *)domain)->data : CATEGORY, caller);
}

static uint32_t label_of(const void *domain, const nvtxEventAttributes_t *event, const void *caller)
{
	int type = event && event->size >= NVTX_EVENT_ATTRIB_STRUCT_SIZE ? event->messageType :
									   NVTX_MESSAGE_UNKNOWN;
	if (type == NVTX_MESSAGE_TYPE_UNICODE)
		return label(domain, NARROW(event->message.unicode), caller);
	if (type == NVTX_MESSAGE_TYPE_REGISTERED && event->message.registered)
		return label(domain,
			     ((const struct text *)(const void *)event->message.registered)->data,
			     caller);
	return label(domain, type == NVTX_MESSAGE_TYPE_ASCII ? event->message.ascii : NULL, caller);
}

/** These two return what they do when no tool is there. */
static int push(const void *domain, uint32_t code)
{
	if (self.depth < DEPTH_MAX) {
		self.open[self.depth++] = (struct pushed){ domain, lever_private_begin(code) };
	} else {
		self.too_deep++;
		FETCH_ADD(&lost_ranges, 1);
	}
	return NVTX_NO_PUSH_POP_TRACKING;
}

static int pop(nvtxDomainHandle_t domain)
{
	size_t i = self.depth;
	while (i && self.open[i - 1].domain != domain)
		i--;
	if (self.too_deep) {
		self.too_deep--;
	} else if (i) {
		lever_private_end(self.open[i - 1].token, 0, NULL);
		memmove(&self.open[i - 1], &self.open[i], (self.depth-- - i) * sizeof(*self.open));
	} else {
		FETCH_ADD(&lost_ranges, 1);
	}
	return NVTX_NO_PUSH_POP_TRACKING;
}

static nvtxRangeId_t start(uint32_t code)
{
	static uint64_t last;
	for (size_t tries = 0; tries < RANGES_MAX; tries++) {
		uint64_t id = FETCH_ADD(&last, 1) + 1;
		struct range *range = &ranges[id % RANGES_MAX];
		if (SWAP_IF(&range->id, 0, id)) {
			range->label = code;
			range->start = lvr_monotonic_ns();
			return id;
		}
	}
	FETCH_ADD(&lost_ranges, 1);
	return 0;
}

static void end(nvtxRangeId_t id)
{
	struct range *range = &ranges[id % RANGES_MAX];
	if (!id || LOAD(&range->id) != id)
		return;
	struct agent_span span = { .label = range->label,
				   .start = range->start,
				   .end = lvr_monotonic_ns() };
	span.lane = lever_private_lane("NVTX ranges", LANE_NESTS);
	if (SWAP_IF(&range->id, id, 0))
		lever_private_span(&span, NULL);
}

__attribute__((destructor)) static void count_losses(void)
{
	for (size_t i = 0; i < RANGES_MAX; i++)
		lost_ranges += LOAD(&ranges[i].id) != 0;
	if (lost_ranges)
		lever_private_note(
			"left out {} NVTX range{s}: never ended, popped with no push, or too many at once",
			lost_ranges);
}

/** The four ways of naming an event. */
#define WAYS(result, name, action)                                                             \
	static result name##_narrow(const char *text)                                          \
	{                                                                                      \
		const void *domain = NULL;                                                     \
		uint32_t code = label(domain, text, CALLER());                                 \
		action;                                                                        \
	}                                                                                      \
	static result name##_wide(const wchar_t *text)                                         \
	{                                                                                      \
		const void *domain = NULL;                                                     \
		uint32_t code = label(domain, NARROW(text), CALLER());                         \
		action;                                                                        \
	}                                                                                      \
	static result name##_event(const nvtxEventAttributes_t *event)                         \
	{                                                                                      \
		const void *domain = NULL;                                                     \
		uint32_t code = label_of(domain, event, CALLER());                             \
		action;                                                                        \
	}                                                                                      \
	static result name##_in(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) \
	{                                                                                      \
		uint32_t code = label_of(domain, event, CALLER());                             \
		action;                                                                        \
	}

WAYS(void, mark, lever_private_mark(code, NULL))
WAYS(int, push, return push(domain, code))
WAYS(nvtxRangeId_t, start, return start(code))

static int pop_default(void)
{
	return pop(NULL);
}

static void end_in(nvtxDomainHandle_t domain, nvtxRangeId_t id)
{
	(void)domain;
	end(id);
}

static void name_thread(uint32_t tid, const char *name)
{
	if (tid == (uint32_t)syscall(SYS_gettid))
		lever_thread_name(name);
}

static void name_thread_wide(uint32_t tid, const wchar_t *name)
{
	name_thread(tid, NARROW(name));
}

static struct text *intern_wide(const wchar_t *text)
{
	return intern_text(NARROW(text));
}

static struct text *register_narrow(nvtxDomainHandle_t domain, const char *text)
{
	(void)domain;
	return intern_text(text);
}

static struct text *register_wide(nvtxDomainHandle_t domain, const wchar_t *text)
{
	return register_narrow(domain, NARROW(text));
}

#define CORE(id, function)                                                                \
	{                                                                                 \
		NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_##id, (NvtxFunctionPointer)(function) \
	}
#define DOMAIN(id, function)                                                                      \
	{                                                                                         \
		NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_Domain##id, (NvtxFunctionPointer)(function) \
	}

static const struct {
	NvtxCallbackModule module;
	unsigned id;
	NvtxFunctionPointer function;
} handlers[] = {
	CORE(MarkA, mark_narrow),
	CORE(MarkW, mark_wide),
	CORE(MarkEx, mark_event),
	DOMAIN(MarkEx, mark_in),
	CORE(RangePushA, push_narrow),
	CORE(RangePushW, push_wide),
	CORE(RangePushEx, push_event),
	DOMAIN(RangePushEx, push_in),
	CORE(RangePop, pop_default),
	DOMAIN(RangePop, pop),
	CORE(RangeStartA, start_narrow),
	CORE(RangeStartW, start_wide),
	CORE(RangeStartEx, start_event),
	DOMAIN(RangeStartEx, start_in),
	CORE(RangeEnd, end),
	DOMAIN(RangeEnd, end_in),
	CORE(NameOsThreadA, name_thread),
	CORE(NameOsThreadW, name_thread_wide),
	DOMAIN(CreateA, intern_text),
	DOMAIN(CreateW, intern_wide),
	DOMAIN(RegisterStringA, register_narrow),
	DOMAIN(RegisterStringW, register_wide),
};

EXPORTED int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table)
{
	const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
	if (!callbacks || !lever_is_recording())
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(handlers); i++) {
		NvtxFunctionTable table;
		unsigned size;
		if (callbacks->GetModuleFunctionTable(handlers[i].module, &table, &size) &&
		    handlers[i].id < size && table[handlers[i].id])
			*table[handlers[i].id] = handlers[i].function;
	}
	return 1;
}
