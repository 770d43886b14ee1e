/*
 * A stand-in for libgomp's nvptx plugin: a device with memory of its own, on which the host's
 * versions of kernels run. Async work really is, on a thread for each queue. It counts what it is
 * asked to do, and writes that to the file in DEVICE_LOG, as a witness apart from lever.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CAPABILITIES (2 | 4 | 8) // It runs native code, OpenMP and OpenACC.
#define POISON 0xa5 // So that a missing copy gives a wrong answer.

enum kind { ALLOC, H2D, KERNEL, D2H, FREE, KINDS };
static size_t counts[KINDS], bytes[KINDS];

/** If the stand-in for CUDA is there, the work also goes through that. */
static void (*cuda_work)(int kind, size_t size);

static void count(enum kind kind, size_t size)
{
	__atomic_fetch_add(&counts[kind], 1, __ATOMIC_RELAXED);
	__atomic_fetch_add(&bytes[kind], size, __ATOMIC_RELAXED);
	if (cuda_work)
		cuda_work((int)kind, size);
}

__attribute__((destructor)) static void write_log(void)
{
	static const char *const names[] = { "alloc", "h2d", "kernel", "d2h", "free" };
	FILE *log = getenv("DEVICE_LOG") ? fopen(getenv("DEVICE_LOG"), "w") : NULL;
	for (enum kind kind = 0; log && kind < FREE; kind++)
		fprintf(log, "%s,%zu,%zu\n", names[kind], counts[kind], bytes[kind]);
	if (log)
		fclose(log);
}

struct job {
	struct job *next;
	void (*function)(void *);
	void *data;
	void *to;
	const void *from;
	size_t size;
	struct queue *awaited;
	size_t until;
};

struct queue {
	pthread_t thread;
	struct job *first, *last;
	size_t added, done;
	bool closing;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

static void *serve(void *argument)
{
	struct queue *queue = argument;
	pthread_mutex_lock(&lock);
	while (queue->first || !queue->closing) {
		struct job *job = queue->first;
		if (!job || (job->awaited && job->awaited->done < job->until)) {
			pthread_cond_wait(&changed, &lock);
			continue;
		}
		queue->first = job->next;
		pthread_mutex_unlock(&lock);
		if (job->function)
			job->function(job->data);
		else if (job->size)
			memcpy(job->to, job->from, job->size);
		free(job);
		pthread_mutex_lock(&lock);
		queue->done++;
		pthread_cond_broadcast(&changed);
	}
	pthread_mutex_unlock(&lock);
	return NULL;
}

static bool enqueue(struct queue *queue, struct job *job)
{
	pthread_mutex_lock(&lock);
	job->until = job->awaited ? job->awaited->added : 0;
	*(queue->first ? &queue->last->next : &queue->first) = job;
	queue->last = job;
	queue->added++;
	pthread_cond_broadcast(&changed);
	pthread_mutex_unlock(&lock);
	return true;
}

static struct job *make_job(struct job job, size_t arguments)
{
	struct job *made = malloc(sizeof(*made) + arguments * sizeof(void *));
	*made = job;
	return made;
}

const char *GOMP_OFFLOAD_get_name(void)
{
	return "nvptx";
}
unsigned GOMP_OFFLOAD_get_caps(void)
{
	return CAPABILITIES;
}
int GOMP_OFFLOAD_get_type(void)
{
	return 5;
}
int GOMP_OFFLOAD_get_num_devices(void)
{
	return getenv("NO_DEVICE") ? 0 : 2;
}

static bool libgomp_has(const char *name)
{
	return dlsym(dlopen("libgomp.so.1", RTLD_LAZY | RTLD_NOLOAD), name);
}

static unsigned version;

/** The library insists on its own: libgomp 13 made it 2, and 14 made it 3. */
unsigned GOMP_OFFLOAD_version(void)
{
	version = libgomp_has("GOMP_target_map_indirect_ptr") ? 3 :
		  libgomp_has("omp_target_is_accessible")     ? 2 :
								1;
	return version;
}

void GOMP_OFFLOAD_run(int device, void (*kernel)(void *), void *variables)
{
	(void)device;
	count(KERNEL, 0);
	kernel(variables);
}

bool GOMP_OFFLOAD_dev2dev(int device, void *to, const void *from, size_t size)
{
	(void)device;
	return memcpy(to, from, size);
}

bool GOMP_OFFLOAD_init_device(void)
{
	void *cuda = getenv("DEVICE_CUDA") ? dlopen("libcuda.so.1", RTLD_NOW) : NULL;
	if (cuda)
		((void (*)(void))dlsym(cuda, "stand_in_start"))();
	cuda_work = cuda ? dlsym(cuda, "stand_in_work") : NULL;
	return true;
}

bool GOMP_OFFLOAD_fini_device(void)
{
	return true;
}
int GOMP_OFFLOAD_load_image(void)
{
	return 0;
}
bool GOMP_OFFLOAD_unload_image(void)
{
	return true;
}
size_t GOMP_OFFLOAD_openacc_get_property(void)
{
	return 0;
}
void *GOMP_OFFLOAD_openacc_create_thread_data(void)
{
	return NULL;
}
void GOMP_OFFLOAD_openacc_destroy_thread_data(void)
{
}

void *GOMP_OFFLOAD_alloc(int device, size_t size)
{
	(void)device;
	count(ALLOC, size);
	return memset(malloc(size + 1), POISON, size);
}

bool GOMP_OFFLOAD_free(int device, void *memory)
{
	(void)device;
	count(FREE, 0);
	free(memory);
	return true;
}

bool GOMP_OFFLOAD_host2dev(int device, void *to, const void *from, size_t size)
{
	(void)device;
	count(H2D, size);
	return memcpy(to, from, size);
}

bool GOMP_OFFLOAD_dev2host(int device, void *to, const void *from, size_t size)
{
	(void)device;
	count(D2H, size);
	return memcpy(to, from, size);
}

bool GOMP_OFFLOAD_openacc_async_host2dev(int device, void *to, const void *from, size_t size,
					 struct queue *queue)
{
	(void)device;
	count(H2D, size);
	struct job *job = make_job((struct job){ .to = to, .from = from, .size = size }, 1);
	// libgomp 12 passes scalars that are on the caller's stack, and counts on CUDA to take them
	// now.
	if (size <= sizeof(void *))
		job->from = memcpy(job + 1, from, size);
	return enqueue(queue, job);
}

bool GOMP_OFFLOAD_openacc_async_dev2host(int device, void *to, const void *from, size_t size,
					 struct queue *queue)
{
	(void)device;
	count(D2H, size);
	return enqueue(queue, make_job((struct job){ .to = to, .from = from, .size = size }, 0));
}

void GOMP_OFFLOAD_openacc_async_exec(void (*kernel)(void *), size_t size, void **host,
				     void **device, unsigned *sizes, void *mapping,
				     struct queue *queue)
{
	(void)sizes, (void)mapping;
	count(KERNEL, 0);
	struct job *job = make_job((struct job){ .function = kernel }, size);
	// From version 2 on, the table of addresses is on the device, and may have yet to arrive.
	job->data = version >= 2 ? (void *)device : job + 1;
	for (size_t i = 0; version < 2 && i < size; i++)
		((void **)job->data)[i] = device[i] ? device[i] : host[i];
	if (queue) {
		enqueue(queue, job);
	} else {
		kernel(job->data);
		free(job);
	}
}

void GOMP_OFFLOAD_openacc_exec(void (*kernel)(void *), size_t size, void **host, void **device,
			       unsigned *sizes, void *mapping)
{
	GOMP_OFFLOAD_openacc_async_exec(kernel, size, host, device, sizes, mapping, NULL);
}

void GOMP_OFFLOAD_openacc_async_queue_callback(struct queue *queue, void (*function)(void *),
					       void *data)
{
	enqueue(queue, make_job((struct job){ .function = function, .data = data }, 0));
}

bool GOMP_OFFLOAD_openacc_async_serialize(struct queue *first, struct queue *then)
{
	return enqueue(then, make_job((struct job){ .awaited = first }, 0));
}

struct queue *GOMP_OFFLOAD_openacc_async_construct(void)
{
	struct queue *queue = calloc(1, sizeof(*queue));
	pthread_create(&queue->thread, NULL, serve, queue);
	return queue;
}

int GOMP_OFFLOAD_openacc_async_test(struct queue *queue)
{
	pthread_mutex_lock(&lock);
	bool idle = queue->done == queue->added;
	pthread_mutex_unlock(&lock);
	return idle;
}

bool GOMP_OFFLOAD_openacc_async_synchronize(struct queue *queue)
{
	pthread_mutex_lock(&lock);
	for (size_t until = queue->added; queue->done < until;)
		pthread_cond_wait(&changed, &lock);
	pthread_mutex_unlock(&lock);
	return true;
}

bool GOMP_OFFLOAD_openacc_async_destruct(struct queue *queue)
{
	pthread_mutex_lock(&lock);
	queue->closing = true;
	pthread_cond_broadcast(&changed);
	pthread_mutex_unlock(&lock);
	pthread_join(queue->thread, NULL);
	free(queue);
	return true;
}
