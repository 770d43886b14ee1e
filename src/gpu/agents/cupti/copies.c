/* The addresses and contents of plain copies between host and device. */
#include "gpu/agents/cupti/library.h"

enum shape { BY_KIND, UP, DOWN };

/** Each starts its parameters with the destination, the source and the size. */
static const struct {
	CUpti_CallbackId id;
	enum shape shape;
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
};

_Static_assert(offsetof(cuMemcpyHtoDAsync_v2_params, ByteCount) ==
			       offsetof(cudaMemcpy_v3020_params, count) &&
		       offsetof(cuMemcpyDtoH_v2_params, srcDevice) ==
			       offsetof(cudaMemcpy_v3020_params, src) &&
		       offsetof(cudaMemcpyAsync_v3020_params, kind) ==
			       offsetof(cudaMemcpy_v3020_params, kind),
	       "the calls' parameters start alike");

static CUpti_CallbackDomain domain_of(size_t i)
{
	return calls[i].shape == BY_KIND ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API;
}

void copies_enable(CUpti_SubscriberHandle subscriber)
{
	for (size_t i = 0; i < ARRAY_SIZE(calls) && (work_options() & KEEP_COPY); i++)
		cupti.EnableCallback(1, subscriber, domain_of(i), calls[i].id);
}

void copies_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
		     const void *data)
{
	const CUpti_CallbackData *call = data;
	size_t i = 0;
	(void)unused;
	while (i < ARRAY_SIZE(calls) && (calls[i].id != id || domain_of(i) != domain))
		i++;
	if (i == ARRAY_SIZE(calls) || call->callbackSite != CUPTI_API_EXIT ||
	    *(const int *)call->functionReturnValue)
		return;

	cudaMemcpy_v3020_params copy = { .kind = calls[i].shape == UP ? cudaMemcpyHostToDevice :
									cudaMemcpyDeviceToHost };
	memcpy(&copy, call->functionParams,
	       offsetof(cudaMemcpy_v3020_params, kind) +
		       (calls[i].shape == BY_KIND ? sizeof(copy.kind) : 0));
	bool up = copy.kind == cudaMemcpyHostToDevice;
	if (!up && copy.kind != cudaMemcpyDeviceToHost)
		return;

	// CUDA goes by where an address is, so a "host" pointer may well be the device's.
	const void *host = up ? copy.src : copy.dst;
	struct fields fields;
	fields.size = 0;
	fields_put(&fields, FIELD_CALL, (int64_t)call_id(call->correlationId));
	fields_put_hex(&fields, FIELD_ADDRESS, (uintptr_t)(up ? copy.dst : copy.src));
	work_put_host(&fields, host, copy.count,
		      (up || !calls[i].is_async) && work_hashes(copy.count) &&
			      work_is_readable(host, copy.count));
	lever_private_mark(lever_private_label("CUDA copy", MARK_COPY, NULL), &fields);
}
