#include "import/profiles/readers.h"

#include "import/profiles/code_files.h"
#include "import/profiles/pprof_values.h"
#include "import/protobuf.h"
#include "util/renumber.h"
#include "util/varint.h"

#include <pprof.pb-c.h>

// In a Profile, a bit for each field that is a number, and for each that has a length.
#define NUMBER_FIELDS 0xf780u
#define SIZED_FIELDS 0x287eu
#define FIELD_MAX 15
#define FIELD_SAMPLE_TYPE 1
#define INLINED_MAX 256 // At one location.

/** A location's part of the reader's `known_frames`, which is empty until it is needed. */
struct location_frames {
	size_t first, count;
};

struct pprof_reader {
	struct store *store;
	const Pprof__Profile *profile;
	struct code_files files;
	struct map mappings, locations, functions; // From ids to places in the profile, plus 1.
	struct location_frames *placed; // By the same.
	struct frames known_frames, frames;
};

bool pprof_recognize(struct str head)
{
	const char *at = head.data, *end = at + head.size;
	unsigned seen = 0, fields = 0;
	bool is_binary = false;
	for (uint64_t key, size;
	     at < end && varint_get(&at, end, &key) && varint_get(&at, end, &size); fields++) {
		unsigned field = key >> 3 <= FIELD_MAX ? 1u << (key >> 3) : 0, wire_type = key & 7;
		if (!(field & (wire_type == 0 ? NUMBER_FIELDS : wire_type == 2 ? SIZED_FIELDS : 0)))
			return false;
		seen |= field;
		// Each of its messages begins with its field 1, whose key is no character of any
		// text.
		is_binary |= wire_type == 2 && at < end && (*at == '\b' || size == 0);
		at += wire_type == 2 ? LESSER(size, (uint64_t)(end - at)) : 0;
	}
	// A Perfetto trace is the field 1 over and over.
	return is_binary && fields > 2 && seen != 1u << FIELD_SAMPLE_TYPE;
}

static struct str text_of(const struct pprof_reader *reader, uint64_t index)
{
	return index < reader->profile->n_strings ? str_of_bytes(reader->profile->strings[index]) :
						    STR("");
}

static uint32_t line_of(int64_t line)
{
	return line > 0 && line <= UINT32_MAX ? (uint32_t)line : 0;
}

static struct stack_frame frame_of_line(struct pprof_reader *reader, const Pprof__Line *line,
					struct named_code code)
{
	uint32_t number = renumbered(&reader->functions, line->function);
	const Pprof__Function *function = number ? reader->profile->functions[number - 1] : NULL;
	if (function) {
		struct str name = text_of(reader, function->name);
		code.function = samples_symbol(
			reader->store, name.size ? name : text_of(reader, function->symbol));
		code.file = store_string(reader->store, text_of(reader, function->file));
		code.function_line = line_of(function->line);
		code.line = line_of(line->line);
	}
	return samples_frame(reader->store, code);
}

static void add_frames(struct pprof_reader *reader, const Pprof__Location *location)
{
	uint32_t number = renumbered(&reader->mappings, location->mapping);
	const Pprof__Mapping *mapping = number ? reader->profile->mappings[number - 1] : NULL;
	struct str path = mapping ? text_of(reader, mapping->path) : STR("");
	bool is_kernel = head_starts_with(path, STR(KERNEL_MODULE));
	struct named_code code = { .module = store_string(reader->store, path) };
	for (size_t i = 0; i < location->n_lines; i++) {
		code.flags = (is_kernel ? FRAME_KERNEL : 0) |
			     (i + 1 < location->n_lines ? FRAME_INLINED : 0);
		VECTOR_PUSH(&reader->known_frames, frame_of_line(reader, location->lines[i], code));
	}
	if (location->n_lines)
		return;
	if (!mapping || !path.size) {
		VECTOR_PUSH(&reader->known_frames, samples_frame(reader->store, code));
		return;
	}
	struct profiled_file *file = code_files_add(
		&reader->files, path, build_id_parse(text_of(reader, mapping->build_id)));
	if (mapping->end > mapping->start)
		file->code_end =
			GREATER(file->code_end, mapping->offset + mapping->end - mapping->start);
	VECTOR_PUSH(&reader->known_frames,
		    code_files_frame(&reader->files, file,
				     location->address - mapping->start + mapping->offset));
}

/** False if it names a location that the profile lacks, or is too deep for any real stack. */
static bool list_frames(struct pprof_reader *reader, const Pprof__Sample *sample)
{
	reader->frames.count = 0;
	for (size_t i = 0; i < sample->n_locations; i++) {
		uint32_t number = renumbered(&reader->locations, sample->locations[i]);
		if (!number)
			return false;
		struct location_frames *placed = &reader->placed[number - 1];
		if (!placed->count) {
			placed->first = reader->known_frames.count;
			add_frames(reader, reader->profile->locations[number - 1]);
			placed->count = reader->known_frames.count - placed->first;
		}
		if (placed->count > INLINED_MAX)
			return false;
		for (size_t j = 0; j < placed->count; j++)
			VECTOR_PUSH(&reader->frames, reader->known_frames.items[placed->first + j]);
	}
	return true;
}

/** The format has no threads, but several writers give these labels. */
static uint32_t track_of(struct pprof_reader *reader, const Pprof__Sample *sample)
{
	const Pprof__Label *tid = NULL;
	int64_t pid = 0;
	struct str name = STR("");
	for (size_t i = 0; i < sample->n_labels; i++) {
		const Pprof__Label *label = sample->labels[i];
		struct str key = text_of(reader, label->key);
		if (str_equal(key, STR("pid")))
			pid = label->number;
		else if ((str_equal(key, STR("tid")) || str_equal(key, STR("thread_id"))) &&
			 !label->text)
			tid = label;
		else if (str_equal(key, STR("thread")) || str_equal(key, STR("thread_name")) ||
			 str_equal(key, STR("thread_comm")))
			name = text_of(reader, label->text);
	}
	if (!tid)
		return samples_only_track(reader->store);
	uint32_t track = store_thread(reader->store, pid, tid->number);
	catalog_track(&reader->store->catalog, track)->name = store_string(reader->store, name);
	return track;
}

static struct pprof_type type_of(const struct pprof_reader *reader, const Pprof__ValueType *type)
{
	return (struct pprof_type){ text_of(reader, type ? type->name : 0),
				    text_of(reader, type ? type->unit : 0) };
}

static struct pprof_values choose_values(const struct pprof_reader *reader)
{
	const Pprof__Profile *profile = reader->profile;
	AUTO_FREE struct pprof_type *types = allocate(profile->n_sample_types, sizeof(*types));
	for (size_t i = 0; i < profile->n_sample_types; i++)
		types[i] = type_of(reader, profile->sample_types[i]);
	return pprof_values_choose(
		reader->store,
		&(struct pprof_types){ types, profile->n_sample_types,
				       text_of(reader, profile->default_sample_type),
				       type_of(reader, profile->period_type), profile->period });
}

static struct error *add_samples(struct pprof_reader *reader, const struct input *input,
				 const struct load_options *options)
{
	const Pprof__Profile *profile = reader->profile;
	struct store *store = reader->store;
	struct pprof_values values = choose_values(reader);
	struct error *err = NULL;
	for (size_t i = 0; i < profile->n_samples && !err; i++) {
		const Pprof__Sample *sample = profile->samples[i];
		if (sample->n_values != profile->n_sample_types || !list_frames(reader, sample)) {
			store->losses.count[LOSS_UNKNOWN_STACK]++;
			continue;
		}
		if (!pprof_values_add(&values, sample->values, track_of(reader, sample),
				      samples_stack(store, &reader->frames)))
			return error_failed(
				"%s: it has negative values, as the difference of two profiles does; give those two to 'lever diff'",
				input->name);
		err = store_check(store, input, options);
	}
	samples_span(store, 0, LESSER(profile->duration_ns, TIME_MAX / 2));
	return err;
}

static struct error *read_profile(const Pprof__Profile *profile, struct input *input,
				  const struct load_options *options, struct store *store)
{
	struct pprof_reader reader = {
		.store = store,
		.profile = profile,
		.files = { .store = store, .recorded_at = input_written_at(input) },
		.placed = allocate(profile->n_locations, sizeof(*reader.placed))
	};
	for (uint32_t i = 0; i < profile->n_mappings; i++)
		renumber(&reader.mappings, profile->mappings[i]->id, i + 1);
	for (uint32_t i = 0; i < profile->n_locations; i++)
		renumber(&reader.locations, profile->locations[i]->id, i + 1);
	for (uint32_t i = 0; i < profile->n_functions; i++)
		renumber(&reader.functions, profile->functions[i]->id, i + 1);
	struct error *err = add_samples(&reader, input, options);
	code_files_deinit(&reader.files);
	lvr_map_deinit(&reader.mappings);
	lvr_map_deinit(&reader.locations);
	lvr_map_deinit(&reader.functions);
	free(reader.placed);
	free(reader.known_frames.items);
	free(reader.frames.items);
	return err ? err : samples_conclude(store, input, (struct skipped_lines){ 0 });
}

/** Names are usually last, so a profile that is cut off between two fields may lack only some. */
static bool has_its_names(const Pprof__Profile *profile)
{
	uint64_t greatest = 0;
	for (size_t i = 0; i < profile->n_functions; i++)
		greatest = GREATER(greatest, GREATER(profile->functions[i]->name,
						     profile->functions[i]->file));
	for (size_t i = 0; i < profile->n_sample_types; i++)
		greatest = GREATER(greatest, GREATER(profile->sample_types[i]->name,
						     profile->sample_types[i]->unit));
	return profile->n_sample_types && greatest < profile->n_strings;
}

struct error *pprof_read(struct input *input, const struct load_options *options,
			 struct store *store)
{
	AUTO_FREE char *bytes = NULL;
	size_t size;
	struct error *err = input_read_all(input, &bytes, &size);
	if (err)
		return err;
	CLEANUP(unpacker_deinit) struct unpacker unpacker = { .limit = options->memory };
	const Pprof__Profile *profile =
		unpack(&unpacker, &pprof__profile__descriptor, (struct str){ bytes, size });
	store->held_bytes = size + unpacker.taken;
	if ((err = store_check(store, input, options)))
		return err;
	if (!profile || !has_its_names(profile))
		return error_failed(
			"%s: a pprof profile that is cut off or damaged, so nothing can be read; get a whole copy",
			input->name);
	return read_profile(profile, input, options, store);
}
