#include "runtime/agent.h"

#include "runtime/codes.h"
#include "runtime/observer.h"
#include "runtime/zone.h"
#include "util/nomalloc/hash.h"

#include <sys/mman.h>

#define CODE_ID(code) ((code) >> 2)

/** Something that gets a site id. Two are the same if their hashes are. */
struct definition {
	enum block_type type;
	struct str name, second;
	uint64_t position;
	const void *caller; // With these two, `position` becomes the id of a place.
	struct str file;
};

const struct correlator *lever_private_correlator;
static struct codes *known;

static uint64_t key_of(const struct definition *what)
{
	uint64_t numbers[] = { what->type, what->position, (uintptr_t)what->caller };
	uint64_t key = lvr_hash(numbers, sizeof(numbers), 0);
	key = lvr_hash(what->name.data, what->name.size, key);
	key = lvr_hash(what->second.data, what->second.size, key);
	return (what->file.size ? lvr_hash(what->file.data, what->file.size, key) : key) | 1;
}

static uint32_t add(const struct definition *what)
{
	uint64_t position = what->position;
	// A return address is that of the next instruction, which may be on another line.
	if (what->caller)
		position = CODE_ID(lvr_sites_add_address((uintptr_t)what->caller - 1));
	else if (what->file.size)
		position = CODE_ID(lvr_sites_add(BLOCK_SITE, STR(""), what->file, position));
	uint32_t code = lvr_sites_add(what->type, what->name, what->second, position);
	lvr_process_announce();
	if (lvr_observer && code && what->type == BLOCK_LABEL)
		lvr_observer_define(code, what->name.data, what->name.size);
	return code;
}

static uint32_t define(const struct definition *what)
{
	if (!lvr_process_is_recording())
		return 0;
	struct guard guard;
	uint64_t key = key_of(what);
	uint32_t code = codes_find(&known, key);
	if (LIKELY(code) || !lvr_process_enter(&guard))
		return code;
	code = codes_find(&known, key);
	if (!code && lvr_codes_reserve(&known)) {
		code = add(what);
		lvr_codes_set(known, key, code);
	}
	lvr_process_leave(&guard);
	return code;
}

uint32_t lever_private_label(const char *name, const char *category, const void *caller)
{
	return define(&(struct definition){ .type = BLOCK_LABEL,
					    .name = str_from(name),
					    .second = str_from(category),
					    .caller = caller });
}

uint32_t lever_private_label_at(const char *name, const char *category, const char *file,
				uint32_t line)
{
	return define(&(struct definition){ .type = BLOCK_LABEL,
					    .name = str_from(name),
					    .second = str_from(category),
					    .position = file && *file ? line : 0,
					    .file = str_from(file) });
}

uint32_t lever_private_lane(const char *name, uint32_t flags)
{
	return define(&(struct definition){
		.type = BLOCK_LANE, .name = str_from(name), .second = STR(""), .position = flags });
}

uint64_t lever_private_begin(uint32_t label)
{
	if (LIKELY(label))
		return zone_begin(label, 0);
	if (lvr_process_is_recording())
		lvr_process_tally(TALLY_DROPPED);
	return 0;
}

static void put(unsigned type, uint32_t code, uint64_t value, struct str payload)
{
	if (lvr_process_is_recording())
		lvr_thread_record(
			&(struct record){ .type = type | (payload.data ? RECORD_NAMED : 0),
					  .code = code,
					  .value = value,
					  .name = payload,
					  .open = (uint32_t)lvr_self.top });
}

static struct str stored(const struct fields *fields)
{
	return fields ? (struct str){ (const char *)fields->data, fields->size } : STR("");
}

uint64_t lever_private_cause(void)
{
	static uint64_t last;
	uint64_t id = __atomic_add_fetch(&last, 1, __ATOMIC_RELAXED);
	put(RECORD_CAUSE, 0, id, (struct str){ 0 });
	return id;
}

void lever_private_end(uint64_t token, uint64_t id, const struct fields *fields)
{
	uint32_t depth = (uint32_t)token;
	if (!token || depth > (uint32_t)lvr_self.top || !lvr_zone_is_latest(token)) {
		zone_end(token);
		return;
	}
	lvr_thread_abandon(depth);
	put(RECORD_END_WITH, 0, id, stored(fields));
	if (lvr_observer)
		lvr_observer->leave_zones(depth - 1);
	lvr_self.top--;
}

void lever_private_mark(uint32_t label, const struct fields *fields)
{
	put(RECORD_MARK_WITH, label, 0, stored(fields));
}

void lever_private_send(uint64_t id)
{
	put(RECORD_SEND, 0, id, (struct str){ 0 });
}

void lever_private_receive(uint64_t id)
{
	put(RECORD_RECEIVE, 0, id, (struct str){ 0 });
}

void lever_private_span(const struct agent_span *span, const struct fields *fields)
{
	char payload[sizeof(struct span_head) + FIELDS_MAX];
	struct span_head head = { span->end, span->id, span->cause, CODE_ID(span->lane) };
	struct str rest = stored(fields);
	memcpy(mempcpy(payload, &head, sizeof(head)), rest.data, rest.size);
	put(RECORD_SPAN, span->label, (uint64_t)span->start,
	    (struct str){ payload, sizeof(head) + rest.size });
}

void lever_private_note(const char *text, uint64_t count)
{
	struct definition note = {
		.type = BLOCK_NOTE, .name = str_from(text), .second = STR(""), .position = count
	};
	struct guard guard;
	if (!count) {
		define(&note);
	} else if (lvr_process_is_recording() && lvr_process_enter(&guard)) {
		add(&note);
		lvr_process_leave(&guard);
	}
}

static bool attach_to(struct recording *recording, struct site_block *block, size_t size)
{
	lvr_recording_announce(recording);
	block->process = recording->process;
	lvr_block_seal(&block->block, BLOCK_ATTACHMENT, size);
	if (lvr_file_append(&recording->file, block, size, 1, NULL) == 0)
		return true;
	file_tally(&recording->file, TALLY_DROPPED, 1);
	return false;
}

bool lever_private_attach(enum attachment_kind kind, uint64_t key, const void *data, size_t size)
{
	struct guard guard;
	if (size > ATTACHMENT_MAX || !lvr_process_is_recording() || !lvr_process_enter(&guard))
		return false;
	size_t total = ALIGN8(sizeof(struct site_block) + size);
	struct site_block *block = lvr_pages(total);
	bool kept = block;
	if (block) {
		*block = (struct site_block){ .id = kind,
					      .position = key,
					      .name_size = (uint32_t)size };
		memcpy(block + 1, data, size);
		for (enum way way = 0; way < WAYS; way++)
			kept &= !lvr_recordings[way] ||
				attach_to(lvr_recordings[way], block, total);
		munmap(block, total);
	}
	lvr_process_leave(&guard);
	return kept;
}
