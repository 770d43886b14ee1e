/*
 * Renders a zoom into the Mandelbrot set. Workers share out the bands of each frame; the main
 * thread then sharpens it and packs it, alone. It prints a checksum of all frames.
 *
 * usage: mandelbrot [FRAMES]
 */
#include <lever/lever.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 320, HEIGHT = 240, BAND = 8, WORKERS = 3, MAX_STEPS = 60, ZOOM_FRAMES = 24 };
#define FIRST_SCALE (3.0 / WIDTH)

static unsigned char image[HEIGHT][WIDTH], sharp[HEIGHT][WIDTH];
static pthread_barrier_t frame_begins, frame_ends;
static atomic_int next_band;
static double scale = FIRST_SCALE;
static int frames = 24;

static unsigned char escape_time(double x, double y)
{
	double re = 0, im = 0;
	int steps = 0;
	for (; steps < MAX_STEPS && re * re + im * im < 4; steps++) {
		double next = re * re - im * im + x;
		im = 2 * re * im + y;
		re = next;
	}
	return (unsigned char)steps;
}

static void render_band(int band)
{
	LEVER_FUNCTION();
	for (int y = band * BAND; y < (band + 1) * BAND; y++) {
		LEVER_ZONE("row");
		for (int x = 0; x < WIDTH; x++)
			image[y][x] = escape_time(-0.7436 + (x - WIDTH / 2.0) * scale,
						  0.1318 + (y - HEIGHT / 2.0) * scale);
	}
}

static void *work(void *name)
{
	LEVER_THREAD_NAME((const char *)name);
	for (int frame = 0; frame < frames; frame++) {
		pthread_barrier_wait(&frame_begins);
		{
			LEVER_ZONE("take bands");
			LEVER_FLOW_END((uint64_t)frame);
			for (int band; (band = atomic_fetch_add(&next_band, 1)) < HEIGHT / BAND;)
				render_band(band);
		}
		pthread_barrier_wait(&frame_ends);
	}
	return NULL;
}

static void sharpen(void)
{
	LEVER_FUNCTION();
	for (int y = 2; y < HEIGHT - 2; y++) {
		for (int x = 2; x < WIDTH - 2; x++) {
			int sum = 0;
			for (int i = 0; i < 25; i++)
				sum += image[y + i / 5 - 2][x + i % 5 - 2];
			int value = 2 * image[y][x] - sum / 25;
			sharp[y][x] = (unsigned char)(value < 0 ? 0 : value > 255 ? 255 : value);
		}
	}
}

/** Run-length code the frame into a running checksum. */
static uint32_t pack(uint32_t checksum)
{
	LEVER_FUNCTION();
	int bytes = 0;
	for (int y = 0; y < HEIGHT; y++) {
		for (int x = 0, run; x < WIDTH; x += run, bytes += 2) {
			run = 1;
			while (run < 255 && x + run < WIDTH && sharp[y][x + run] == sharp[y][x])
				run++;
			checksum = (checksum ^ (uint32_t)(run << 8 | sharp[y][x])) * 16777619u;
		}
	}
	LEVER_COUNTER("packed bytes", bytes);
	return checksum;
}

int main(int argc, char **argv)
{
	static char names[WORKERS][24];
	pthread_t workers[WORKERS];
	uint32_t checksum = 0;

	if (argc > 1)
		frames = (int)strtol(argv[1], NULL, 10);
	pthread_barrier_init(&frame_begins, NULL, WORKERS + 1);
	pthread_barrier_init(&frame_ends, NULL, WORKERS + 1);
	for (int i = 0; i < WORKERS; i++) {
		snprintf(names[i], sizeof(names[i]), "worker %d", i + 1);
		if (pthread_create(&workers[i], NULL, work, names[i]) != 0)
			return 1;
	}

	for (int frame = 0; frame < frames; frame++) {
		LEVER_ZONE("frame");
		atomic_store(&next_band, 0);
		LEVER_FLOW_BEGIN((uint64_t)frame);
		LEVER_BEGIN("wait for workers");
		pthread_barrier_wait(&frame_begins);
		pthread_barrier_wait(&frame_ends);
		LEVER_END();
		sharpen();
		checksum = pack(checksum);
		scale = (frame + 1) % ZOOM_FRAMES ? scale * 0.99 : FIRST_SCALE;
		LEVER_PROGRESS("frame");
	}
	for (int i = 0; i < WORKERS; i++)
		pthread_join(workers[i], NULL);
	printf("%d frames, checksum %08x\n", frames, checksum);
	return 0;
}
