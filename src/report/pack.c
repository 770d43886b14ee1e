#include "report/pack.h"

#include "report/blob.h"
#include "report/json.h"
#include "trace/args.h"
#include "util/histogram.h"
#include "util/varint.h"

// Before compression. Past it, only the longer slices keep their args.
#define ARGS_BYTES_MAX (12u << 20)
#define MAGNITUDES (64 * 64)
// Each is an object in the page, which takes far longer to make than a slice does.
#define SITES_MAX 200000
#define COPIES_MAX (SITES_MAX / 4) // Of sites' longest slices.
#define NAME_BYTES_MAX 2000

enum { FLAG_MERGED = 1, FLAG_UNFINISHED = 2, FLAG_ARGS = 4, FLAG_MIXED = 8, FLAGS = 16 };

struct packer {
	const struct timeline *timeline;
	const struct redactor *redactor;
	int64_t longest_from;
	struct out *rows, *args;
	uint32_t *numbers; // By site in the catalog: its place in `sites`, plus 1.
	VECTOR(uint32_t) sites;
	// Slices above this magnitude keep their args, and those at it while spare bytes last.
	uint32_t args_edge;
	uint64_t args_spare;
	uint64_t blocks, merged, args_dropped, flows;
};

static void put_number(struct out *out, uint64_t value)
{
	char bytes[VARINT_MAX];
	out_bytes(out, bytes, (size_t)(varint_put(bytes, value) - bytes));
}

static void put_signed(struct out *out, int64_t value)
{
	put_number(out, value < 0 ? ~((uint64_t)value << 1) : (uint64_t)value << 1);
}

static const struct timeline_row *row_of(const struct timeline_track *track, size_t depth)
{
	return depth < track->rows.count ? &track->rows.items[depth] : &track->marks;
}

static uint32_t magnitude(const struct timeline_slice *slice)
{
	return histogram_bucket(slice->longest);
}

/** Share `budget` among the args, the longest slices first. Returns how many sites there are. */
static size_t survey(struct packer *packer, uint64_t budget)
{
	const struct timeline *timeline = packer->timeline;
	AUTO_FREE uint64_t *bytes = allocate(MAGNITUDES, sizeof(*bytes));
	for (size_t i = 0; i < timeline->tracks.count; i++) {
		const struct timeline_track *track = &timeline->tracks.items[i];
		for (size_t depth = 0; depth <= track->rows.count; depth++) {
			const struct timeline_row *row = row_of(track, depth);
			for (size_t at = 0; at < row->count; at++) {
				const struct timeline_slice *slice = &row->items[at];
				bytes[magnitude(slice)] += slice->args ? strlen(slice->args) : 0;
				if (packer->numbers[slice->site])
					continue;
				VECTOR_PUSH(&packer->sites, slice->site);
				packer->numbers[slice->site] = (uint32_t)packer->sites.count;
			}
		}
	}
	packer->args_edge = MAGNITUDES - 1;
	while (packer->args_edge && bytes[packer->args_edge] <= budget)
		budget -= bytes[packer->args_edge--];
	packer->args_spare = budget;
	return packer->sites.count;
}

/** Integers go as text, since a browser would round those past 2^53. */
static void put_arg(void *context, const struct arg *arg)
{
	struct json_writer *json = context;
	struct out *out = json->out;
	json_show_str(json, NULL, arg->key);
	if (arg->kind == ARG_TEXT) {
		bool is_private = redact_hides_arg(json_redactor(json), arg);
		json_show_str(json, NULL, is_private ? STR("(left out)") : arg->text);
		return;
	}
	json_put_raw(json, NULL, STR("\""));
	if (arg->kind == ARG_INTEGER)
		lvr_out_int(out, arg->integer);
	else if (arg->kind == ARG_REAL && __builtin_isfinite(arg->real))
		lvr_out_double(out, arg->real);
	else
		out_text(out, arg->kind != ARG_BOOLEAN ? "null" : arg->integer ? "true" : "false");
	out_char(out, '"');
}

static unsigned put_args(struct packer *packer, const struct timeline_slice *slice)
{
	if (!slice->args)
		return 0;
	size_t size = strlen(slice->args);
	bool at_edge = magnitude(slice) == packer->args_edge;
	if (at_edge ? size > packer->args_spare : magnitude(slice) < packer->args_edge) {
		packer->args_dropped++;
		return 0;
	}
	packer->args_spare -= at_edge ? size : 0;
	struct page_json line = { .json.out = packer->args, .redactor = packer->redactor };
	json_open(&line.json, NULL, '[');
	args_visit(slice->args, put_arg, &line.json);
	json_close(&line.json, ']');
	out_char(packer->args, '\n');
	return FLAG_ARGS;
}

static void put_row(struct packer *packer, const struct timeline_row *row)
{
	const struct timeline_slice *slices = row->items;
	for (size_t i = 0; i < row->count; i++) {
		put_number(packer->rows, (uint64_t)(packer->numbers[slices[i].site] - 1) * FLAGS +
						 (slices[i].count > 1 ? FLAG_MERGED : 0) +
						 (slices[i].unfinished ? FLAG_UNFINISHED : 0) +
						 (slices[i].mixed ? FLAG_MIXED : 0) +
						 put_args(packer, &slices[i]));
	}
	for (size_t i = 0; i < row->count; i++)
		put_signed(packer->rows, slices[i].start - (i ? slices[i - 1].end : 0));
	for (size_t i = 0; i < row->count; i++)
		put_number(packer->rows, (uint64_t)(slices[i].end - slices[i].start));
	for (size_t i = 0; i < row->count; i++) {
		if (slices[i].count == 1)
			continue;
		put_number(packer->rows, slices[i].count);
		packer->blocks++;
		packer->merged += slices[i].count;
	}
}

static void put_samples(struct packer *packer, const struct timeline_counter *counter)
{
	const struct timeline_sample *samples = counter->samples.items;
	for (size_t i = 0; i < counter->samples.count; i++) {
		double values[] = { samples[i].value, samples[i].min, samples[i].max };
		put_number(packer->rows,
			   (uint64_t)(samples[i].time - (i ? samples[i - 1].time : 0)));
		out_bytes(packer->rows, values,
			  packer->timeline->sample_level == TIMELINE_EXACT ? sizeof(*values) :
									     sizeof(values));
	}
}

static void put_flows(struct packer *packer)
{
	int64_t last = 0;
	for (size_t i = 0; i < packer->timeline->flows.count; i++) {
		const struct timeline_point *ends = packer->timeline->flows.items[i].ends;
		if (!ends[0].known || !ends[1].known)
			continue;
		packer->flows++;
		for (int end = 0; end < 2; end++) {
			put_number(packer->rows, ends[end].track);
			put_number(packer->rows, ends[end].depth);
			put_signed(packer->rows, ends[end].time - last);
			last = ends[end].time;
		}
	}
}

static void put_string(struct json_writer *json, const char *key, const struct catalog *catalog,
		       uint32_t id)
{
	json_show_str(json, key, catalog_string(catalog, id));
}

static void put_id(struct json_writer *json, const struct catalog *catalog, int64_t number,
		   uint32_t text)
{
	AUTO_FREE char *digits = format("%lld", (long long)number);
	json_show_str(json, "id", text ? catalog_string(catalog, text) : str_from(digits));
}

static void put_sites(struct json_writer *json, const struct packer *packer)
{
	const struct catalog *catalog = packer->timeline->catalog;
	for (size_t i = 0; i < packer->sites.count; i++) {
		const struct site *site = catalog_site(catalog, packer->sites.items[i]);
		struct str name = catalog_string(catalog, site->name);
		name.size = lvr_utf8_shorten(name, NAME_BYTES_MAX);
		json_open(json, NULL, '[');
		json_show_str(json, NULL, name);
		put_string(json, NULL, catalog, site->category);
		put_string(json, NULL, catalog, site->file);
		json_put_int(json, NULL, site->line);
		json_close(json, ']');
	}
}

static void put_owners(struct json_writer *json, const struct packer *packer)
{
	const struct timeline *timeline = packer->timeline;
	const struct catalog *catalog = timeline->catalog;
	json_open(json, "processes", '[');
	for (uint32_t i = 0; i < catalog_process_count(catalog); i++) {
		const struct process *process = catalog_process(catalog, i);
		json_open(json, NULL, '{');
		json_show_str(json, "name",
			      redact_process_name(packer->redactor,
						  catalog_string(catalog, process->name)));
		put_id(json, catalog, process->pid, process->pid_text);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_open(json, "tracks", '[');
	for (size_t i = 0; i < timeline->tracks.count; i++) {
		const struct timeline_track *each = &timeline->tracks.items[i];
		const struct track *track = catalog_track(catalog, each->id);
		json_open(json, NULL, '{');
		put_string(json, "name", catalog, track->name);
		put_id(json, catalog, track->tid, track->tid_text);
		json_put_int(json, "process", track->process);
		json_put_int(json, "thread", each->id);
		json_show_text(json, "kind",
			       each->drawn  ? each->drawn :
			       track->async ? "async" :
			       track->lane  ? "queue" :
					      "thread");
		json_put_int(json, "pathSite",
			     each->path_site ? (int64_t)packer->numbers[each->path_site] - 1 : -1);
		json_open(json, "rows", '[');
		for (size_t depth = 0; depth <= each->rows.count; depth++)
			json_put_int(json, NULL, (int64_t)row_of(each, depth)->count);
		json_close(json, ']');
		json_close(json, '}');
	}
	json_close(json, ']');
	json_open(json, "counters", '[');
	for (size_t i = 0; i < timeline->counters.count; i++) {
		const struct timeline_counter *counter = &timeline->counters.items[i];
		json_open(json, NULL, '{');
		put_string(json, "name", catalog, counter->name);
		json_put_int(json, "process", counter->process);
		json_put_int(json, "samples", (int64_t)counter->samples.count);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static int64_t grain(int level)
{
	return level == TIMELINE_EXACT ? 0 : 1LL << level;
}

static void put_index(struct json_writer *json, const struct packer *packer)
{
	const struct timeline *timeline = packer->timeline;
	json_open(json, NULL, '{');
	json_put_int(json, "span", timeline->span_ns);
	json_put_int(json, "slices", (int64_t)timeline->all_slices);
	json_put_int(json, "grain", grain(timeline->level));
	json_put_int(json, "longestFrom", packer->longest_from);
	json_put_int(json, "merged", (int64_t)packer->merged);
	json_put_int(json, "blocks", (int64_t)packer->blocks);
	json_put_int(json, "tooDeep", (int64_t)timeline->too_deep);
	json_put_int(json, "argsDropped", (int64_t)packer->args_dropped);
	json_put_int(json, "samples", (int64_t)timeline->all_samples);
	json_put_int(json, "sampleGrain", grain(timeline->sample_level));
	json_put_int(json, "allFlows", (int64_t)timeline->all_flows);
	json_put_int(json, "flows", (int64_t)packer->flows);
	put_owners(json, packer);
	json_open(json, "sites", '[');
	put_sites(json, packer);
	json_close(json, ']');
	json_close(json, '}');
}

/** Returns the size. Once the rows alone are past `limit` it stops, and returns what it would have
 * come to. */
static size_t pack(struct packer *packer, size_t limit, struct packed_timeline *ret)
{
	const struct timeline *timeline = packer->timeline;
	size_t done = 0, all = 0;
	packer->rows = blob_open(&ret->rows);
	packer->args = blob_open(&ret->args);
	for (size_t i = 0; i < timeline->tracks.count; i++) {
		const struct timeline_track *track = &timeline->tracks.items[i];
		for (size_t depth = 0; depth <= track->rows.count; depth++) {
			all += row_of(track, depth)->count;
			if (ret->rows.count > limit)
				continue;
			put_row(packer, row_of(track, depth));
			done = all;
		}
	}
	for (size_t i = 0; i < timeline->counters.count; i++)
		put_samples(packer, &timeline->counters.items[i]);
	put_flows(packer);
	blob_close(packer->rows);
	blob_close(packer->args);

	struct page_json index = { .json.out = blob_open(&ret->index),
				   .redactor = packer->redactor };
	put_index(&index.json, packer);
	blob_close(index.json.out);
	size_t size = ret->index.count + ret->rows.count + ret->args.count;
	return done < all ? size + ret->rows.count * (all - done) / done : size;
}

static void packer_deinit(struct packer *packer)
{
	free(packer->numbers);
	free(packer->sites.items);
}

/** By a little more than `factor`. False if no more can be merged. */
static bool shrink(struct timeline *timeline, double factor)
{
	size_t before = timeline->slices;
	timeline_reduce(timeline, (size_t)((double)before / factor * 0.9));
	return timeline->slices < before;
}

void timeline_pack(struct timeline *timeline, size_t max_bytes, const struct redactor *redactor,
		   struct packed_timeline *ret)
{
	bool may_shrink = max_bytes != SIZE_MAX;
	for (uint64_t args_bytes = may_shrink ? ARGS_BYTES_MAX : UINT64_MAX;;) {
		CLEANUP(packer_deinit)
		struct packer packer = {
			.timeline = timeline,
			.redactor = redactor,
			.longest_from = timeline_add_copies(timeline, COPIES_MAX),
			.numbers =
				allocate(intern_count(&timeline->catalog->sites), sizeof(uint32_t)),
		};
		size_t sites = survey(&packer, args_bytes);
		if (may_shrink && sites > SITES_MAX) {
			timeline_remove_copies(timeline);
			may_shrink = shrink(timeline, (double)sites / SITES_MAX);
			continue;
		}
		// Once some detail has to go, a page that opens sooner is worth a level more.
		size_t limit = timeline->level == TIMELINE_EXACT ? max_bytes : max_bytes / 2;
		size_t size = pack(&packer, may_shrink ? limit : SIZE_MAX, ret);
		timeline_remove_copies(timeline);
		bool args_are_large = ret->args.count > limit / 4;
		if (size <= limit || (!may_shrink && !args_are_large))
			return;
		if (args_are_large)
			args_bytes /= 2;
		else
			may_shrink = shrink(timeline, (double)size / (double)limit);
	}
}
