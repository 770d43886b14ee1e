/* OpenACC scenarios, chosen by name. Arrays are too large for libgomp to merge their copies. */
#include <openacc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define N 16384 // 64 KiB of floats.
#define BYTES (N * sizeof(float))

static float *filled(float first)
{
	float *array = malloc(BYTES);
	for (int i = 0; i < N; i++)
		array[i] = first + (float)i;
	return array;
}

static float *a, *b, *c;

static void vector_add(void)
{
	float *x = a, *y = b, *z = c;
#pragma acc data copyin(x [0:N], y [0:N]) copyout(z [0:N]) // add: data
	{
#pragma acc parallel loop present(x [0:N], y [0:N], z [0:N]) // add: first
		for (int i = 0; i < N; i++)
			z[i] = x[i] + y[i];
#pragma acc update self(z [0:N / 2]) // add: self
		for (int i = 0; i < N; i++)
			x[i] = z[i / 2] + 1;
#pragma acc update device(x [0:N]) // add: device
#pragma acc kernels present(x [0:N], y [0:N], z [0:N]) // add: second
		for (int i = 0; i < N; i++)
			z[i] = x[i] * y[i];
	}
}

static void nested(void)
{
	float *x = a, *z = c;
#pragma acc enter data copyin(x [0:N]) // nested: enter
#pragma acc data copy(x [0:N], z [0:N]) // nested: outer
#pragma acc data copy(x [0:N], z [0:N]) // nested: inner
#pragma acc serial loop copy(x [0:N], z [0:N]) // nested: serial
	for (int i = 0; i < N; i++)
		z[i] += x[i];
#pragma acc exit data delete (x [0:N]) // nested: exit
	z[0]++;
}

static void queues(void)
{
	float *x = a, *y = b, *z = c;
	int far = 70000; // Too large to go in a launch's tag.
#pragma acc enter data copyin(x [0:N]) async(1) // queues: x
#pragma acc enter data copyin(y [0:N]) async(far) // queues: y
#pragma acc parallel loop present(x [0:N], y [0:N]) copyout(z [0:N]) num_gangs(4) async(3) \
	wait(1, 4, 5, 6, 7, 8, 9, 10, 11, far)
	for (int i = 0; i < N; i++)
		z[i] = x[i] + y[i];
#pragma acc wait(3) // queues: wait
#pragma acc exit data delete (x [0:N], y [0:N]) // queues: exit
	z[0]++;
}

static void *add_in_thread(void *array)
{
	float *x = array;
#pragma acc data copy(x [0:N]) // threads: data
	for (int round = 0; round < 20; round++) {
#pragma acc parallel loop present(x [0:N]) // threads: loop
		for (int i = 0; i < N; i++)
			x[i] += 1;
	}
	return NULL;
}

static void threads(void)
{
	pthread_t all[3];
	for (int i = 0; i < 3; i++)
		pthread_create(&all[i], NULL, add_in_thread, i == 0 ? a : i == 1 ? b : c);
	for (int i = 0; i < 3; i++)
		pthread_join(all[i], NULL);
}

static void routines(void)
{
	acc_init(acc_device_default);
	acc_set_device_num(acc_get_num_devices(acc_device_nvidia) - 1, acc_device_nvidia);
	acc_copyin(a, BYTES);
	acc_copyin(a, BYTES);
	acc_create(c, BYTES);
	printf("%d %d\n", acc_is_present(a, BYTES), acc_is_present(b, BYTES));
	acc_memcpy_to_device(acc_deviceptr(c), b, BYTES);
	acc_update_self_async(c, BYTES, 2);
	acc_wait(2);
	acc_delete(c, BYTES);
	acc_copyout_finalize(a, BYTES);
	printf("%d\n", acc_malloc(1000) != NULL);
}

static void wasteful(void)
{
	float *x = a, *y = b, *z = c;
#pragma acc data copy(z [0:N])
	{
#pragma acc enter data copyin(y [0:N]) // wasteful: overwritten
		y[0] = -1;
#pragma acc update device(y [0:N])
#pragma acc parallel loop copy(x [0:N]) present(y [0:N], z [0:N]) // wasteful: read only
		for (int i = 0; i < N; i++)
			z[i] += x[i] + y[i];
		for (int i = 0; i < 20; i++) {
			y[i] = 7;
#pragma acc update device(y [i:1]) // wasteful: tiny
		}
#pragma acc exit data delete (y [0:N])
		y[1] = -2;
#pragma acc enter data copyin(y [0:N]) // wasteful: freed
#pragma acc exit data delete (y [0:N])
		z[0]++;
	}
}

static void async_trips(void)
{
	float *z = c;
	for (int step = 0; step < 3; step++) {
#pragma acc parallel loop copy(z [0:N]) async // async: loop
		for (int i = 0; i < N; i++)
			z[i] += 1;
#pragma acc wait
	}
	z[0]++;
}

/** Rows with pointers to attach, and tiles that take turns in one buffer: nothing to improve. */
static void thrifty(void)
{
	static struct row {
		float *cells;
	} rows[32];
	for (int i = 0; i < 32; i++) {
		rows[i].cells = b + 8 * i;
#pragma acc enter data copyin(rows [i:1])
#pragma acc enter data copyin(rows[i].cells [0:8])
	}
	float *tile = acc_malloc(BYTES);
	for (int i = 0; i < 6; i++)
		acc_memcpy_to_device(tile, i % 2 ? a : c, BYTES);
	acc_free(tile);
}

static void on_host(void)
{
	float *z = c;
#pragma acc parallel loop copy(z [0:N]) if (z[1] < 0)
	for (int i = 0; i < N; i++)
		z[i] *= 2;
}

static void absent(void)
{
	float *z = c;
#pragma acc parallel loop present(z [0:N])
	for (int i = 0; i < N; i++)
		z[i] *= 2;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenarios[] = {
		{ "add", vector_add },	{ "nested", nested },	  { "queues", queues },
		{ "threads", threads }, { "routines", routines }, { "wasteful", wasteful },
		{ "if", on_host },	{ "absent", absent },	  { "async", async_trips },
		{ "thrifty", thrifty },
	};
	a = filled(1);
	b = filled(2);
	c = filled(3);
	for (size_t i = 0; argc > 1 && i < sizeof(scenarios) / sizeof(*scenarios); i++) {
		if (strcmp(argv[1], scenarios[i].name) == 0)
			scenarios[i].run();
	}
	double sum = 0;
	for (int i = 0; i < N; i++)
		sum += a[i] + b[i] + c[i];
	printf("%.0f\n", sum);
	return argc > 2 ? 7 : 0;
}
