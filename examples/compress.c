/*
 * Compresses a stream in blocks with zlib, on two threads, as pigz does. The main thread makes each
 * block and takes a checksum of it. docs/causal-tutorial.md profiles it, and then makes the fix
 * that the argument "fixed" switches on.
 *
 * usage: compress BLOCKS [fixed]
 */
#include <lever/lever.h>

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

enum { BLOCK_BYTES = 128 << 10, SLOTS = 2 };

static struct slot {
	unsigned char text[BLOCK_BYTES], packed[2 * BLOCK_BYTES];
	uLongf size;
	sem_t empty, full;
} slots[SLOTS];
static long blocks;
static uLong packed_bytes;

static void make_block(unsigned char *text, long number)
{
	for (int at = 0, line = 0; at < BLOCK_BYTES - 64; line++)
		at += sprintf((char *)text + at, "block %ld: request %d was served\n", number,
			      line % 97);
}

static uint32_t checksum(uint32_t sum, const unsigned char *text)
{
	sum = ~sum;
	for (int i = 0; i < BLOCK_BYTES; i++) {
		sum ^= text[i];
		for (int bit = 0; bit < 8; bit++)
			sum = sum >> 1 ^ (sum & 1 ? 0xedb88320 : 0);
	}
	return ~sum;
}

static void *pack_blocks(void *unused)
{
	for (long i = 0; i < blocks; i++) {
		struct slot *slot = &slots[i % SLOTS];
		sem_wait(&slot->full);
		slot->size = sizeof(slot->packed);
		if (compress2(slot->packed, &slot->size, slot->text, BLOCK_BYTES, 6) != Z_OK)
			exit(1);
		packed_bytes += slot->size;
		sem_post(&slot->empty);
		LEVER_PROGRESS("block");
	}
	return unused;
}

int main(int argc, char **argv)
{
	blocks = argc > 1 ? strtol(argv[1], NULL, 10) : 1000;
	for (int i = 0; i < SLOTS; i++) {
		sem_init(&slots[i].empty, 0, 1);
		sem_init(&slots[i].full, 0, 0);
	}
	pthread_t packer;
	if (pthread_create(&packer, NULL, pack_blocks, NULL) != 0)
		return 1;

	uint32_t sum = 0;
	for (long i = 0; i < blocks; i++) {
		struct slot *slot = &slots[i % SLOTS];
		sem_wait(&slot->empty);
		make_block(slot->text, i);
		sum = argc > 2 ? (uint32_t)crc32(sum, slot->text, BLOCK_BYTES) :
				 checksum(sum, slot->text);
		sem_post(&slot->full);
	}
	pthread_join(packer, NULL);
	printf("%ld blocks in %lu bytes, checksum %08x\n", blocks, packed_bytes, sum);
	return 0;
}
