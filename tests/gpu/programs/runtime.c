/* A stand-in for an OpenACC runtime that reports through the profiling interface, as NVHPC's does.
 */
#include <acc_prof.h>
#include <dlfcn.h>
#include <stdlib.h>

static acc_prof_callback callbacks[acc_ev_last];
static char array[4096];

static void add(acc_event_t event, acc_prof_callback callback, acc_register_t how)
{
	(void)how;
	callbacks[event] = callback;
}

static void report(acc_event_t type, int line, acc_construct_t parent)
{
	acc_prof_info info = { .event_type = type,
			       .valid_bytes = sizeof(info),
			       .async = -2, // acc_async_sync
			       .src_file = "/src/heat.f90",
			       .line_no = line };
	acc_event_info event = { .data_event = { type, sizeof(acc_data_event_info), parent,
						 .var_name = "grid", .bytes = sizeof(array),
						 .host_ptr = array, .device_ptr = array + 1 } };
	if (type == acc_ev_enqueue_launch_start || type == acc_ev_enqueue_launch_end)
		event.launch_event = (acc_launch_event_info){ type,
							      sizeof(acc_launch_event_info),
							      parent,
							      .kernel_name = "heat_12_gpu",
							      .num_gangs = 64,
							      .num_workers = 1,
							      .vector_length = 128 };
	if (callbacks[type])
		callbacks[type](&info, &event,
				&(acc_api_info){ .device_api = acc_device_api_cuda });
}

/** A construct, and within it an allocation or a free unless that is none, and one operation. */
static void construct(acc_event_t start, int line, acc_construct_t parent, acc_event_t memory,
		      acc_event_t operation)
{
	report(start, line, parent);
	if (memory == acc_ev_alloc)
		report(memory, line, parent);
	report(operation, line, parent);
	report(operation + 1, line, parent);
	if (memory == acc_ev_free)
		report(memory, line, parent);
	report(start + 1, line, parent);
}

int main(void)
{
	const char *path = getenv("ACC_PROFLIB");
	void *library = path ? dlopen(path, RTLD_NOW) : NULL;
	if (!library)
		return 1;
	((__typeof__(&acc_register_library))dlsym(library, "acc_register_library"))(add, add, NULL);
	construct(acc_ev_enter_data_start, 10, acc_construct_data, acc_ev_alloc,
		  acc_ev_enqueue_upload_start);
	construct(acc_ev_compute_construct_start, 12, acc_construct_kernels, acc_ev_none,
		  acc_ev_enqueue_launch_start);
	construct(acc_ev_exit_data_start, 10, acc_construct_data, acc_ev_free,
		  acc_ev_enqueue_download_start);
	return 0;
}
