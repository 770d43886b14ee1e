#include "../unit.h"
#include "format/checksum.h"
#include "format/reader.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/** All that a reading came to. */
struct reading {
	struct sink sink;
	const struct catalog *catalog;
	bool refused, warned;
	uint64_t zones, digest;
};

static void take(struct sink *sink, uint32_t track, struct event *events, size_t count)
{
	struct reading *reading = CONTAINER_OF(sink, struct reading, sink);
	for (size_t i = 0; i < count; i++) {
		struct str name = catalog_site_name(reading->catalog, events[i].site);
		int64_t facts[] = { events[i].time, events[i].end, events[i].kind,
				    catalog_track(reading->catalog, track)->tid };
		reading->digest = lvr_checksum(name.data, name.size,
					       lvr_checksum(facts, sizeof(facts), reading->digest));
		reading->zones += events[i].kind == EVENT_END && !events[i].unfinished;
	}
}

static struct reading read_bytes(const char *bytes, size_t size)
{
	struct catalog catalog;
	struct reader reader;
	struct reading reading = { .sink.take = take, .catalog = &catalog };
	int fd = memfd_create("trace", 0);
	assert_int_equal(write(fd, bytes, size), size);
	assert_true(lvr_catalog_init(&catalog));

	reading.refused = lvr_reader_open(&reader, fd, &catalog, NULL, false) != 0 ||
			  reader.source.replay(&reader.source, &reading.sink) != 0;
	for (enum loss kind = 0; kind < LOSS_KINDS; kind++)
		reading.warned |= reader.losses.count[kind] > 0;
	lvr_reader_deinit(&reader);
	lvr_catalog_deinit(&catalog);
	close(fd);
	reading.catalog = NULL;
	return reading;
}

static char sample[64 << 10];
static size_t sample_size;

static struct reading load_sample(void)
{
	int fd = open(DATA "/v1-closed.lever", O_RDONLY);
	sample_size = (size_t)lvr_read(fd, sample, sizeof(sample), 0);
	close(fd);
	struct reading whole = read_bytes(sample, sample_size);
	assert_false(whole.refused || whole.warned);
	assert_true(whole.zones > 0);
	return whole;
}

TEST(no_changed_byte_changes_the_result_silently)
{
	struct reading whole = load_sample();
	for (size_t at = 0; at < sample_size; at++) {
		sample[at] ^= 0x10;
		struct reading damaged = read_bytes(sample, sample_size);
		sample[at] ^= 0x10;
		assert_true(damaged.refused == (at >= offsetof(struct file_header, version) &&
						at < offsetof(struct file_header, checksum)));
		assert_true(damaged.refused || damaged.warned || damaged.digest == whole.digest);
	}
}

TEST(a_cut_anywhere_warns_and_keeps_what_came_before)
{
	struct reading whole = load_sample(), shorter = { 0 };
	for (size_t size = sizeof(struct file_header); size < sample_size; size++) {
		struct reading cut = read_bytes(sample, size);
		assert_true(!cut.refused && cut.warned);
		assert_in_range(cut.zones, shorter.zones, whole.zones);
		shorter = cut;
	}
	assert_true(shorter.zones + 1 >= whole.zones);
}

TEST(blocks_are_found_again_after_bytes_are_put_in)
{
	struct reading whole = load_sample();
	char *first = sample + sizeof(struct file_header);
	memmove(first + 3, first, sample_size - sizeof(struct file_header));
	struct reading shifted = read_bytes(sample, sample_size + 3);
	assert_true(shifted.warned);
	assert_int_equal(shifted.digest, whole.digest);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_changed_byte_changes_the_result_silently),
		cmocka_unit_test(a_cut_anywhere_warns_and_keeps_what_came_before),
		cmocka_unit_test(blocks_are_found_again_after_bytes_are_put_in),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
