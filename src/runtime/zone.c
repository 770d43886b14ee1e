#include "runtime/zone.h"

#include "runtime/observer.h"
#include "util/nomalloc/out.h"

__attribute__((noinline)) uint64_t lvr_zone_tag_deep(uint64_t token)
{
	uint32_t *tag = lvr_thread_deep_tag((uint32_t)token, true);
	if (tag)
		*tag = (uint32_t)(token >> 32);
	return token;
}

bool lvr_zone_is_latest(uint64_t token)
{
	uint32_t depth = (uint32_t)token;
	if (depth <= TAGGED_DEPTHS)
		return depth && lvr_self.tags[depth - 1] == (uint16_t)(token >> 32);
	// If there was no memory for the tag, the token is taken on trust.
	const uint32_t *tag = lvr_thread_deep_tag(depth, false);
	return !tag || *tag == (uint32_t)(token >> 32);
}

static uint64_t open_zone(struct record *record, unsigned flags)
{
	record->open = (uint32_t)lvr_self.top - 1;
	bool wanted = lvr_process_is_recording() && lvr_thread_record(record);
	if (lvr_observer && !lvr_self.inside) {
		lvr_observer->enter_zone(
			record->open,
			record->type & RECORD_NAMED ?
				lvr_observer->find_zone(record->name.data, record->name.size) :
				lvr_observer_zone(record->code));
		wanted = true;
	}
	if (wanted)
		return zone_tag(lvr_self.top, flags);
	lvr_self.top--;
	return 0;
}

__attribute__((noinline)) uint64_t lvr_zone_begin_slowly(uint32_t code, unsigned flags)
{
	return open_zone(&(struct record){ .type = RECORD_SHORT_BEGIN, .code = code }, flags);
}

/** A site's code. If it has none, the event is counted as lost. */
static uint32_t code_of(struct lever_site *site)
{
	uint32_t code = lvr_process_define(site);
	if (!code)
		lvr_process_tally(lvr_self.inside ? TALLY_UNTRACKED : TALLY_DROPPED);
	return code;
}

__attribute__((noinline)) static uint64_t begin_new_site(struct lever_site *site, unsigned flags)
{
	uint32_t code = lvr_process_is_recording() ? code_of(site) : 0;
	return code ? zone_begin(code, flags) : 0;
}

static ALWAYS_INLINE uint64_t begin_at(struct lever_site *site, unsigned flags)
{
	uint32_t code = __atomic_load_n(&site->id, __ATOMIC_RELAXED);
	return LIKELY(code) ? zone_begin(code, flags) : begin_new_site(site, flags);
}

uint64_t lever_zone_begin(struct lever_site *site)
{
	return begin_at(site, 0);
}

void lever_begin_at(struct lever_site *site)
{
	begin_at(site, TAG_EXPLICIT);
}

__attribute__((noinline)) void lvr_zone_end_slowly(uint64_t token)
{
	uint32_t depth = (uint32_t)token, open = (uint32_t)lvr_self.top;
	if (!token)
		return;
	if (depth > open || !lvr_zone_is_latest(token)) {
		lvr_process_tally(TALLY_UNMATCHED_END);
		return;
	}
	if (depth == open && depth > TAGGED_DEPTHS && zone_put_fast(RECORD_SHORT_END, 0)) {
		lvr_self.top--;
		return;
	}
	struct record record = { .type = depth < open ? RECORD_UNWIND : RECORD_SHORT_END,
				 .value = depth,
				 .open = open };
	lvr_thread_record(&record);
	if (lvr_observer)
		lvr_observer->leave_zones(depth - 1);
	lvr_self.top -= open - depth + 1;
}

void lever_zone_end(uint64_t token)
{
	zone_end(token);
}

static struct record named(enum record_type type, struct str name)
{
	if (UNLIKELY(name.size > LEVER_NAME_MAX)) {
		name.size = lvr_utf8_shorten(name, LEVER_NAME_MAX);
		lvr_process_tally(TALLY_SHORTENED_NAME);
	}
	return (struct record){ .type = type | RECORD_NAMED, .name = name };
}

static uint64_t begin_named(struct lever_site *site, const char *name, size_t size, unsigned flags)
{
	if (!lvr_process_is_recording())
		return 0;
	struct record record =
		named(RECORD_ZONE, name ? (struct str){ name, size } : STR("(null)"));
	record.code = site ? lvr_process_define(site) : 0;
	lvr_self.top += TAG_STEP + 1;
	return open_zone(&record, flags);
}

uint64_t lever_zone_begin_named(struct lever_site *site, const char *name, size_t size)
{
	return begin_named(site, name, size, 0);
}

void lever_begin_sized(const char *name, size_t size)
{
	begin_named(NULL, name, size, TAG_EXPLICIT);
}

void lever_begin(const char *name)
{
	if (lvr_process_is_recording())
		begin_named(NULL, name, name ? strlen(name) : 0, TAG_EXPLICIT);
}

static ALWAYS_INLINE void end_explicit(uint64_t tag, uint32_t depth)
{
	if (LIKELY(tag & TAG_EXPLICIT))
		zone_end(tag << 32 | depth);
	else if (lvr_process_is_recording())
		lvr_process_tally(TALLY_UNMATCHED_END);
}

__attribute__((noinline)) static void end_untagged(uint32_t depth)
{
	const uint32_t *tag = depth ? lvr_thread_deep_tag(depth, false) : NULL;
	end_explicit(tag ? *tag : depth ? TAG_EXPLICIT : 0, depth);
}

void lever_end(void)
{
	// Within a guard, the matching lever_begin() was dropped.
	if (UNLIKELY(lvr_self.inside))
		return;
	uint32_t depth = (uint32_t)lvr_self.top;
	if (LIKELY(depth - 1 < TAGGED_DEPTHS))
		end_explicit(lvr_self.tags[depth - 1], depth);
	else
		end_untagged(depth);
}

static void put(struct record record, uint64_t value)
{
	record.value = value;
	record.open = (uint32_t)lvr_self.top;
	lvr_thread_record(&record);
}

static void put_at(enum record_type type, struct lever_site *site, uint64_t value)
{
	uint32_t code = lvr_process_is_recording() ? code_of(site) : 0;
	if (code)
		put((struct record){ .type = type, .code = code }, value);
}

static uint64_t bits_of(double value)
{
	uint64_t bits;
	memcpy(&bits, &value, sizeof(bits));
	return bits;
}

void lever_mark(const char *name)
{
	if (lvr_process_is_recording())
		put(named(RECORD_MARK, str_from(name)), 0);
}

void lever_mark_at(struct lever_site *site)
{
	put_at(RECORD_MARK, site, 0);
}

void lever_counter(const char *name, double value)
{
	if (lvr_process_is_recording())
		put(named(RECORD_COUNTER, str_from(name)), bits_of(value));
}

void lever_counter_at(struct lever_site *site, double value)
{
	put_at(RECORD_COUNTER, site, bits_of(value));
}

void lever_flow_begin(uint64_t id)
{
	if (lvr_process_is_recording())
		put((struct record){ .type = RECORD_FLOW_BEGIN }, id);
}

void lever_flow_end(uint64_t id)
{
	if (lvr_process_is_recording())
		put((struct record){ .type = RECORD_FLOW_END }, id);
}
