#include "import/profiles/legacy.h"

#include "symbols/names.h"
#include "trace/activity/stack.h"

/** A row of a map. */
struct java_frame {
	uint64_t number;
	struct stack_frame frame;
};

void legacy_init(struct legacy_profile *profile, struct store *store, const struct input *input)
{
	*profile = (struct legacy_profile){
		.store = store, .files = { .store = store, .recorded_at = input_written_at(input) }
	};
}

void legacy_deinit(struct legacy_profile *profile)
{
	code_files_deinit(&profile->files);
	lvr_map_deinit(&profile->java_frames);
	free(profile->samples.items);
	free(profile->addresses.items);
	free(profile->code.items);
}

void legacy_add_address(struct legacy_profile *profile, uint64_t address)
{
	VECTOR_PUSH(&profile->addresses, address);
	// It may become a frame of its own, in two catalogs.
	profile->store->held_bytes += sizeof(address) + 2 * sizeof(struct stack_frame);
}

void legacy_add_sample(struct legacy_profile *profile, struct legacy_sample sample)
{
	sample.end = profile->addresses.count;
	VECTOR_PUSH(&profile->samples, sample);
	profile->store->held_bytes += sizeof(sample) + sizeof(struct activity);
}

/** "0x12 name (File.java:34)", where the parentheses may hold a library instead, or be absent. */
static bool take_java_frame(struct legacy_profile *profile, char *line)
{
	struct store *store = profile->store;
	char *name;
	uint64_t number = strtoull(line, &name, 16);
	if (!strstr(line, "0x") || *name != ' ')
		return false;
	name += strspn(name, " ");
	struct named_code code = { 0 };
	char *place = str_ends_with(str_from(name), STR(")")) ? strrchr(name, '(') : NULL;
	if (place && place > name && place[-1] == ' ') {
		*(place++ - 1) = '\0';
		place[strlen(place) - 1] = '\0';
		AUTO_FREE char *file = source_line_parse(place, &code.line);
		code.file = file ? store_string(store, str_from(file)) : 0;
		code.module = *place == '/' && !file ? store_string(store, str_from(place)) : 0;
	}
	code.function = store_string(store, str_from(name));
	struct java_frame *frame = MAP_ADD(&profile->java_frames, struct java_frame, number);
	must(frame);
	frame->frame = samples_frame(store, code);
	return true;
}

static char *next_word(char **rest)
{
	*rest += strspn(*rest, " \t");
	char *word = *rest;
	*rest += strcspn(word, " \t");
	if (**rest)
		*(*rest)++ = '\0';
	return word;
}

/** As in /proc/PID/maps; or "START-END: PATH", for code. */
static bool take_mapping(struct legacy_profile *profile, char *line)
{
	struct code_range range = { .start = strtoull(line, &line, 16) };
	if (*line != '-')
		return false;
	range.end = strtoull(line + 1, &line, 16);
	bool is_brief = *line == ':';
	uint64_t offset = 0;
	line += is_brief;
	if (!is_brief && !strchr(next_word(&line), 'x'))
		return true;
	if (!is_brief) {
		offset = strtoull(next_word(&line), NULL, 16);
		next_word(&line); // The device,
		next_word(&line); // and the inode.
	}
	const char *path = is_brief ? next_word(&line) : line + strspn(line, " \t");
	if (!*path || range.end <= range.start)
		return true;
	struct profiled_file *file =
		code_files_add(&profile->files, str_from(path), (struct build_id){ .size = 0 });
	file->code_end = GREATER(file->code_end, offset + range.end - range.start);
	range.origin = range.start - offset;
	range.file = file;
	address_space_map(&profile->code, range);
	return true;
}

bool legacy_take_code_line(struct legacy_profile *profile, char *line)
{
	return profile->is_java ? take_java_frame(profile, line) : take_mapping(profile, line);
}

static struct stack_frame frame_at(struct legacy_profile *profile, uint64_t address, bool is_exact)
{
	const struct java_frame *named =
		MAP_FIND(&profile->java_frames, struct java_frame, address);
	if (named)
		return named->frame;
	address -= !is_exact; // From after a call to within it.
	const struct code_range *range = address_space_find(&profile->code, address);
	return range ? code_files_frame(&profile->files, range->file, address - range->origin) :
		       samples_placeholder(profile->store, FUNCTION_UNKNOWN);
}

void legacy_finish(struct legacy_profile *profile, const struct pprof_types *types)
{
	struct store *store = profile->store;
	struct pprof_values values = pprof_values_choose(store, types);
	const uint64_t *addresses = profile->addresses.items;
	uint32_t track = samples_only_track(store);
	struct frames frames = { 0 };
	for (size_t i = 0, first = 0; i < profile->samples.count;
	     first = profile->samples.items[i++].end) {
		const struct legacy_sample *sample = &profile->samples.items[i];
		for (size_t at = first; at < sample->end; at++) {
			// A signal handler may find its first address both in the context and on
			// the stack.
			if (!profile->starts_exactly || at != first + 1 ||
			    addresses[at] != addresses[first])
				VECTOR_PUSH(&frames,
					    frame_at(profile, addresses[at],
						     profile->starts_exactly && at == first));
		}
		pprof_values_add(&values, sample->values, track, samples_stack(store, &frames));
	}
	free(frames.items);
	if (profile->samples.count && !profile->code.count && !profile->java_frames.count)
		strings_add(
			&store->warnings,
			"it has only addresses, and does not say of which program; name them with 'pprof -proto PROGRAM FILE'");
}
