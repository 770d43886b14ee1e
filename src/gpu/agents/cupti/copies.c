/* The addresses and contents of plain copies between host and device. */
#include "gpu/agents/cupti/library.h"

#include <link.h>

enum shape { BY_KIND, UP, DOWN, BY_ADDRESS };

/** Each starts its parameters with the destination, the source and the size. */
static const struct copy_call {
	CUpti_CallbackId id;
	enum shape shape; // The runtime's calls are those that go by kind.
	bool is_async;
} calls[] = {
	{ CUPTI_RUNTIME_TRACE_CBID_cudaMemcpy_v3020, BY_KIND, false },
	{ CUPTI_RUNTIME_TRACE_CBID_cudaMemcpy_ptds_v7000, BY_KIND, false },
	{ CUPTI_RUNTIME_TRACE_CBID_cudaMemcpyAsync_v3020, BY_KIND, true },
	{ CUPTI_RUNTIME_TRACE_CBID_cudaMemcpyAsync_ptsz_v7000, BY_KIND, true },
	{ CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoD_v2, UP, false },
	{ CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoDAsync_v2, UP, true },
	{ CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoD_v2_ptds, UP, false },
	{ CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoDAsync_v2_ptsz, UP, true },
	{ CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoH_v2_ptds, DOWN, false },
	{ CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoHAsync_v2_ptsz, DOWN, true },
	{ CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoH_v2, DOWN, false },
	{ CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoHAsync_v2, DOWN, true },
	{ CUPTI_DRIVER_TRACE_CBID_cuMemcpyAsync, BY_ADDRESS, true },
	{ CUPTI_DRIVER_TRACE_CBID_cuMemcpyAsync_ptsz, BY_ADDRESS, true },
};

_Static_assert(offsetof(cuMemcpyHtoDAsync_v2_params, ByteCount) ==
			       offsetof(cudaMemcpy_v3020_params, count) &&
		       offsetof(cuMemcpyDtoH_v2_params, srcDevice) ==
			       offsetof(cudaMemcpy_v3020_params, src) &&
		       offsetof(cudaMemcpyAsync_v3020_params, kind) ==
			       offsetof(cudaMemcpy_v3020_params, kind),
	       "the calls' parameters start alike");

/** This thread is in a copy of the runtime's, which will make the same copy through the driver. */
static __thread bool in_runtime_copy;

void copies_enable(CUpti_SubscriberHandle subscriber)
{
	for (size_t i = 0; i < ARRAY_SIZE(calls) && (work_options() & KEEP_COPY); i++)
		cupti.EnableCallback(1, subscriber, api_domain(calls[i].shape == BY_KIND),
				     calls[i].id);
}

/** `seen` is how many libraries had been loaded at the last search. */
static int find_network(struct dl_phdr_info *library, size_t size, void *seen)
{
	static const char *const names[] = { "libmpi", "libucp.", "libfabric.", "libibverbs.",
					     "libnvshmem" };
	(void)size;
	if (library->dlpi_adds == ((const uint64_t *)seen)[0])
		return -1;
	((uint64_t *)seen)[1] = library->dlpi_adds;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (strncmp(basename(library->dlpi_name), names[i], strlen(names[i])) == 0)
			return 1;
	}
	return 0;
}

/** CUDA-aware MPI has the network card read the device's memory, with no call to CUDA. */
static void check_for_network(void)
{
	static uint64_t loads;
	static bool found;
	uint64_t seen[2] = { LOAD(&loads) };
	int result = LOAD(&found) ? -1 : dl_iterate_phdr(find_network, seen);
	if (result == 0)
		STORE(&loads, seen[1]);
	if (result == 1 && SWAP_IF(&found, false, true))
		work_mark_given_out(0);
}

static void mark_copy(const CUpti_CallbackData *call, const cudaMemcpy_v3020_params *copy,
		      bool is_async)
{
	bool up = copy->kind == cudaMemcpyHostToDevice;
	// CUDA goes by where an address is, so a "host" pointer may well be the device's.
	const void *host = up ? copy->src : copy->dst;
	bool is_there = !is_async || (up && !fills_are_pending());
	struct fields fields;
	fields.size = 0;
	fields_put(&fields, FIELD_CALL, (int64_t)call_id(call->correlationId));
	fields_put_hex(&fields, FIELD_ADDRESS, (uintptr_t)(up ? copy->dst : copy->src));
	work_put_host(&fields, host, copy->count,
		      is_there && work_hashes(copy->count) && work_is_readable(host, copy->count));
	lever_private_mark(lever_private_label("CUDA copy", MARK_COPY, NULL), &fields);
	if (up && copy->count >= HASHED_MIN)
		check_for_network();
}

static const struct copy_call *find_call(bool is_runtime, CUpti_CallbackId id)
{
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		if (calls[i].id == id && (calls[i].shape == BY_KIND) == is_runtime)
			return &calls[i];
	}
	return NULL;
}

void copies_callback(bool is_runtime, CUpti_CallbackId id, const CUpti_CallbackData *call)
{
	static const enum cudaMemcpyKind kinds[] = { [UP] = cudaMemcpyHostToDevice,
						     [DOWN] = cudaMemcpyDeviceToHost,
						     [BY_ADDRESS] = cudaMemcpyDefault };
	const struct copy_call *known = find_call(is_runtime, id);
	if (!known || (!is_runtime && in_runtime_copy) || in_traced_operation())
		return;
	cudaMemcpy_v3020_params copy = { .kind = kinds[known->shape] };
	memcpy(&copy, call->functionParams,
	       offsetof(cudaMemcpy_v3020_params, kind) + (is_runtime ? sizeof(copy.kind) : 0));
	bool crosses = copy.kind == cudaMemcpyHostToDevice || copy.kind == cudaMemcpyDeviceToHost;
	if (is_runtime)
		in_runtime_copy = crosses && call->callbackSite == CUPTI_API_ENTER;
	if (!call_succeeded(call) || !copy.count)
		return;
	if (crosses)
		mark_copy(call, &copy, known->is_async);
	else if (known->is_async && copy.kind != cudaMemcpyDeviceToDevice &&
		 work_is_readable(copy.dst, copy.count))
		fills_add(call->context);
}
