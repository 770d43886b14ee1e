/* Cuts a trace into packets, and keeps the state of each sequence of them. */
#include "import/perfetto/read.h"

#include "import/chrome_profiles.h"
#include "import/perfetto/state.h"
#include "util/units.h"
#include "util/varint.h"

#include <zlib.h>
#include <zstd.h>

#define PACKET_KEY 0x0a // The field 1, with a length.
#define BLOCK (256u << 10)
#define EXTRA_TRACKS_MAX 8 // As in Perfetto.

enum { STATE_CLEARED = 1, NEEDS_STATE = 2 };

struct packet_reader {
	struct perfetto state;
	struct input *input;
	const struct load_options *options;
	struct buffer inflated;
	uint64_t inflated_bytes, damaged;
	bool is_lost; // What follows is no packet.
	struct error *error;
};

static struct sequence *sequence_of(struct perfetto *reader, const Pf__Packet *packet)
{
	struct sequence *sequence = MAP_ADD(&reader->sequences, struct sequence, packet->sequence);
	must(sequence);
	reader->store->held_bytes += sequence->generation ? 0 : sizeof(*sequence);
	// A writer's first packet says that those before it were dropped, though there were none.
	reader->dropped += packet->previous_packet_dropped && sequence->generation &&
			   !packet->first_on_sequence;
	sequence->is_broken |= packet->previous_packet_dropped != 0;
	if (packet->state_cleared || packet->sequence_flags & STATE_CLEARED) {
		sequence->is_broken = false;
		sequence->default_clock = 0;
		sequence->default_track = sequence->extra_tracks.count =
			sequence->extra_real_tracks.count = 0;
		sequence->generation = 0;
	}
	if (!sequence->generation)
		sequence->generation = ++reader->generations;
	return sequence;
}

static void take_defaults(struct sequence *sequence, const Pf__Defaults *defaults)
{
	const Pf__Defaults__Events *events = defaults->events;
	sequence->default_clock = defaults->clock;
	sequence->default_track = events ? events->track : 0;
	sequence->extra_tracks.count = sequence->extra_real_tracks.count = 0;
	for (size_t i = 0; events && i < LESSER(events->n_extra_tracks, EXTRA_TRACKS_MAX); i++)
		VECTOR_PUSH(&sequence->extra_tracks, events->extra_tracks[i]);
	for (size_t i = 0; events && i < LESSER(events->n_extra_real_tracks, EXTRA_TRACKS_MAX); i++)
		VECTOR_PUSH(&sequence->extra_real_tracks, events->extra_real_tracks[i]);
}

static void take_descriptions(struct perfetto *reader, struct sequence *sequence,
			      const Pf__Packet *packet)
{
	if (packet->defaults)
		take_defaults(sequence, packet->defaults);
	if (packet->interned)
		interned_take(reader, sequence, packet->interned);
	if (packet->clock_snapshot)
		clocks_take_snapshot(reader, sequence, packet->clock_snapshot);
	if (packet->track)
		tracks_take_descriptor(reader, packet->track);
	if (packet->process)
		tracks_take_process(reader, packet->process);
	if (packet->process_tree)
		tracks_take_tree(reader, packet->process_tree);
	if (packet->thread) {
		tracks_take_thread(reader, packet->thread);
		sequence->pid = packet->thread->pid;
		sequence->tid = packet->thread->tid;
		sequence->time_us = packet->thread->reference_us;
	}
}

static void take_packet(struct perfetto *reader, const Pf__Packet *packet)
{
	struct sequence *sequence = sequence_of(reader, packet);
	if (sequence->is_broken && packet->sequence_flags & NEEDS_STATE) {
		reader->stateless += packet->track_event != NULL;
		return;
	}
	take_descriptions(reader, sequence, packet);
	if (packet->ftrace)
		ftrace_take(reader, packet->ftrace);
	reader->store->losses.count[LOSS_UNSUPPORTED] +=
		packet->has_perf_sample || packet->has_stack_sample ||
		packet->has_streaming_profile || packet->has_heap_profile;
	// On an incremental clock, every packet's time counts toward the next one's.
	uint32_t clock = packet->has_clock ? packet->clock : sequence->default_clock;
	if (packet->track_event)
		events_take(reader, sequence, packet);
	else if (packet->has_timestamp && clock && !packet->clock_snapshot)
		clocks_convert(reader, sequence, clock, packet->timestamp, &(int64_t){ 0 });
}

/** False if it is damaged, or holds more than the room that there is. */
static bool inflate_packets(struct buffer *to, const Pf__Packet *packet)
{
	must(lvr_buffer_reserve(to,
				PERFETTO_PACKET_MAX)); // Only the pages that are used take memory.
	if (packet->has_zstd_packets) {
		to->size = ZSTD_decompress(to->data, PERFETTO_PACKET_MAX, packet->zstd_packets.data,
					   packet->zstd_packets.len);
		return !ZSTD_isError(to->size);
	}
	z_stream stream = { .next_in = packet->deflated_packets.data,
			    .avail_in = (uInt)packet->deflated_packets.len,
			    .next_out = (Bytef *)to->data,
			    .avail_out = PERFETTO_PACKET_MAX };
	must(inflateInit2(&stream, 32 + MAX_WBITS) == Z_OK); // With zlib's header, or gzip's.
	int status = inflate(&stream, Z_FINISH);
	to->size = stream.total_out;
	inflateEnd(&stream);
	return status == Z_STREAM_END;
}

static size_t take_packets(struct packet_reader *reader, struct str bytes, bool may_inflate);

static void take_bytes(struct packet_reader *reader, struct str bytes, bool may_inflate)
{
	struct unpacker *unpacker = &reader->state.unpacker;
	struct buffer *inflated = &reader->inflated;
	unpacker_clear(unpacker);
	const Pf__Packet *packet = unpack(unpacker, &pf__packet__descriptor, bytes);
	if (packet && !packet->has_deflated_packets && !packet->has_zstd_packets) {
		take_packet(&reader->state, packet);
	} else if (packet && may_inflate && inflate_packets(inflated, packet)) {
		reader->inflated_bytes += inflated->size;
		reader->damaged +=
			take_packets(reader, (struct str){ inflated->data, inflated->size },
				     false) < inflated->size;
		reader->is_lost = false;
	} else {
		reader->damaged++;
		reader->inflated_bytes +=
			packet && may_inflate ? LESSER(inflated->size, PERFETTO_PACKET_MAX) : 0;
	}
	reader->state.store->held_bytes += unpacker->is_over_limit ? unpacker->limit : 0;
	input_check_inflation(reader->input, reader->inflated_bytes);
	if (!reader->error)
		reader->error = reader->input->error ? input_take_error(reader->input) :
						       store_check(reader->state.store,
								   reader->input, reader->options);
}

/** Returns how many bytes were whole packets. */
static size_t take_packets(struct packet_reader *reader, struct str bytes, bool may_inflate)
{
	const char *start = bytes.data, *end = start + bytes.size;
	while (start < end && !reader->error) {
		const char *at = start + 1;
		uint64_t size = 0;
		bool has_size = varint_get(&at, end, &size);
		reader->is_lost = *start != PACKET_KEY || (!has_size && at < end);
		if (!reader->is_lost && has_size && size > PERFETTO_PACKET_MAX)
			reader->error = error_failed(
				"%s: one packet of more than %s; see 'lever help limits'",
				reader->input->name, show_bytes(PERFETTO_PACKET_MAX).text);
		if (reader->is_lost || !has_size || size > (uint64_t)(end - at))
			break;
		take_bytes(reader, (struct str){ at, size }, may_inflate);
		start = at + size;
	}
	return (size_t)(start - bytes.data);
}

static void read_packets(struct packet_reader *reader)
{
	CLEANUP(lvr_buffer_deinit) struct buffer held = { 0 };
	uint64_t offset = 0;
	for (size_t got = 1; got && !reader->error && !reader->is_lost;) {
		must(lvr_buffer_reserve(&held, held.size + BLOCK));
		held.size += got = input_read(reader->input, held.data + held.size, BLOCK);
		size_t taken = take_packets(reader, (struct str){ held.data, held.size }, true);
		if (taken)
			memmove(held.data, held.data + taken, held.size -= taken);
		offset += taken;
	}
	if (held.size)
		strings_add(&reader->state.store->warnings,
			    "%s at byte %llu; showing the packets before that",
			    reader->is_lost ? "damaged" : "cut off within the packet",
			    (unsigned long long)offset);
	reader->state.store->incomplete |= held.size > 0;
}

static void warn_of(struct store *store, uint64_t count, const char *before, const char *noun,
		    const char *after)
{
	if (count)
		strings_add(&store->warnings, "%s %s %s%s%s", before,
			    show_count((int64_t)count).text, noun, plural(count), after);
	store->incomplete |= count > 0;
}

static void finish(struct perfetto *reader)
{
	events_link_flows(reader);
	ftrace_finish(reader);
	tracks_finish(reader);
	chrome_profiles_finish(reader->store);
	for (uint32_t i = 0; i < reader->sequences.count; i++) {
		free(MAP_ROWS(&reader->sequences, struct sequence)[i].extra_tracks.items);
		free(MAP_ROWS(&reader->sequences, struct sequence)[i].extra_real_tracks.items);
	}
	clocks_deinit(reader);
	unpacker_deinit(&reader->unpacker);
	parser_deinit(&reader->parser);
	lvr_map_deinit(&reader->sequences);
	lvr_map_deinit(&reader->tracks);
	lvr_map_deinit(&reader->pids);
	lvr_intern_deinit(&reader->interned_keys);
	lvr_intern_deinit(&reader->sum_keys);
	free(reader->interned.items);
	free(reader->sums.items);
	free(reader->flow_steps.items);
}

struct error *perfetto_read(struct input *input, const struct load_options *options,
			    struct store *store)
{
	AUTO_FREE struct packet_reader *reader = allocate(1, sizeof(*reader));
	struct perfetto *state = &reader->state;
	reader->input = input;
	reader->options = options;
	state->store = store;
	state->unpacker.limit = options->memory;
	parser_init(&state->parser, options->keep_args);
	read_packets(reader);
	lvr_buffer_deinit(&reader->inflated);
	finish(state);

	warn_of(store, reader->damaged, "skipped", "damaged packet", "");
	warn_of(store, state->dropped, "its writers lost packets in", "place",
		"; record with larger buffers");
	warn_of(store, state->stateless, "left out", "event",
		" whose names, times or tracks were in packets that are missing");
	warn_of(store, state->unplaced, "dropped", "event",
		" with no time, or on a clock that no snapshot relates to the trace's");
	if (state->has_drawing)
		strings_add(
			&store->warnings,
			"left out lever's drawing of a profile, which is only for viewers; read the .lever file, or an export to .json");
	if (reader->error)
		return reader->error;
	struct error *err = samples_conclude(store, input, (struct skipped_lines){ 0 });
	store->why_empty =
		"the trace has no track events, and no atrace slices or scheduling from ftrace";
	return err;
}
