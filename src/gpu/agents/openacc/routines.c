/* The acc_* routines, and the shims through which gfortran's programs reach them. */
#include "gpu/agents/openacc/openacc.h"

/*
 * A signature has a letter for each argument: h and d for an address on the host and the device,
 * b bytes, a an async queue, t a type of device, n its number, and v another value. After ">" comes
 * the result: i for an int, z for a size and p for a pointer.
 */
struct routine {
	const char *name;
	const char *signature;
	unsigned kinds;
	any_function *next;
	bool is_foreign;
};

static void put_argument(struct fields *fields, char letter, word value)
{
	if (letter == 'h' || letter == 'd' || letter == 'p')
		fields_put_hex(fields,
			       letter == 'h' ? FIELD_HOST :
			       letter == 'd' ? FIELD_ADDRESS :
					       FIELD_HANDLE,
			       value);
	else if (letter == 'b' || letter == 'z')
		fields_put(fields, letter == 'b' ? FIELD_BYTES : FIELD_RESULT, (int64_t)value);
	else
		fields_put(fields,
			   letter == 'a' ? FIELD_ASYNC :
			   letter == 't' ? FIELD_TYPE :
			   letter == 'n' ? FIELD_DEVICE :
			   letter == 'i' ? FIELD_RESULT :
					   FIELD_VALUE,
			   (int)value);
}

/** For a program with no runtime, which took our wrapper for a sign that there is one. */
static word absent(void)
{
	return 0;
}

static word trace(struct routine *routine, const word args[8], const void *caller)
{
	any_function *next = LOAD(&routine->next);
	if (UNLIKELY(!next)) {
		void *found = acc_find(routine->name, caller);
		STORE(&routine->is_foreign, !found || !acc_is_runtime(found));
		next = found ? found : (void *)absent;
		STORE(&routine->next, next);
	}
	if (acc_thread.call || LOAD(&routine->is_foreign))
		return next(args[0], args[1], args[2], args[3], args[4], args[5], args[6], args[7]);

	struct acc_call call = { .async = ASYNC_NONE };
	struct fields fields;
	fields.size = 0;
	const char *letter = routine->signature;
	uint64_t bytes = 0;
	for (const word *arg = args; *letter && *letter != '>'; letter++, arg++) {
		put_argument(&fields, *letter, *arg);
		call.async = *letter == 'a' ? (int)*arg : call.async;
		bytes = *letter == 'b' ? *arg : bytes;
	}
	if (call.async == ASYNC_NONE && routine->kinds != KEEP_OTHER)
		fields_put(&fields, FIELD_BLOCKING,
			   routine->kinds == KEEP_WAIT ? BLOCKS_FOR_EARLIER_WORK :
							 BLOCKS_FOR_OWN_WORK);

	acc_enter(&call, routine->name, acc_thread.shim_caller ? acc_thread.shim_caller : caller,
		  routine->kinds == KEEP_COPY ? work_keeps_copy(bytes) :
						work_keeps(routine->kinds));
	word result = next(args[0], args[1], args[2], args[3], 0, 0, 0, 0);
	if (*letter)
		put_argument(&fields, letter[1], result);
	if (routine->kinds & KEEP_DATA)
		plugin_explain(caller);
	acc_leave(&call, &fields);
	return result;
}

#define ROUTINE(name, signature, kinds)                                                     \
	EXPORTED word name(word a, word b, word c, word d, word e, word f, word g, word h)  \
	{                                                                                   \
		static struct routine routine = { #name, signature, kinds, NULL, false };   \
		return trace(&routine, (const word[]){ a, b, c, d, e, f, g, h }, CALLER()); \
	}

/** A shim calls the routine above, which then has the plain arguments, and needs only the line. */
static word pass_on(any_function *next, const word args[6], const void *caller)
{
	const void *outer = acc_thread.shim_caller;
	acc_thread.shim_caller = outer ? outer : caller;
	word result = next(args[0], args[1], args[2], args[3], args[4], args[5], 0, 0);
	acc_thread.shim_caller = outer;
	return result;
}

#define SHIM(name)                                                            \
	EXPORTED word name(word a, word b, word c, word d, word e, word f)    \
	{                                                                     \
		static void *next;                                            \
		return pass_on(acc_next(&next, #name, CALLER()),              \
			       (const word[]){ a, b, c, d, e, f }, CALLER()); \
	}

#define WITH_SHIM(name, signature, kinds) ROUTINE(name, signature, kinds) SHIM(name##_h_)
#define WITH_SHIMS(name, signature, kinds) \
	ROUTINE(name, signature, kinds) SHIM(name##_32_h_) SHIM(name##_64_h_) SHIM(name##_array_h_)

WITH_SHIM(acc_init, "t", KEEP_OTHER)
WITH_SHIM(acc_shutdown, "t", KEEP_OTHER)
WITH_SHIM(acc_get_num_devices, "t>i", KEEP_OTHER)
WITH_SHIM(acc_set_device_type, "t", KEEP_OTHER)
WITH_SHIM(acc_get_device_type, ">i", KEEP_OTHER)
WITH_SHIM(acc_set_device_num, "nt", KEEP_OTHER)
WITH_SHIM(acc_get_device_num, "t>i", KEEP_OTHER)
WITH_SHIM(acc_get_property, "ntv>z", KEEP_OTHER)
WITH_SHIM(acc_get_property_string, "ntv>p", KEEP_OTHER)

WITH_SHIM(acc_async_test, "v>i", KEEP_OTHER)
WITH_SHIM(acc_async_test_all, ">i", KEEP_OTHER)
WITH_SHIM(acc_wait, "v", KEEP_WAIT)
WITH_SHIM(acc_wait_async, "va", KEEP_WAIT)
WITH_SHIM(acc_wait_all, "", KEEP_WAIT)
WITH_SHIM(acc_wait_all_async, "a", KEEP_WAIT)
ROUTINE(acc_async_wait, "v", KEEP_WAIT)
ROUTINE(acc_async_wait_all, "", KEEP_WAIT)

ROUTINE(acc_malloc, "b>p", KEEP_ALLOC)
ROUTINE(acc_free, "d", KEEP_ALLOC)
WITH_SHIMS(acc_create, "hb>p", KEEP_ALLOC)
WITH_SHIMS(acc_create_async, "hba", KEEP_ALLOC)
WITH_SHIMS(acc_present_or_create, "hb>p", KEEP_ALLOC)
ROUTINE(acc_pcreate, "hb>p", KEEP_ALLOC)
WITH_SHIMS(acc_delete, "hb", KEEP_ALLOC)
WITH_SHIMS(acc_delete_async, "hba", KEEP_ALLOC)
WITH_SHIMS(acc_delete_finalize, "hb", KEEP_ALLOC)
ROUTINE(acc_delete_finalize_async, "hba", KEEP_ALLOC)

WITH_SHIMS(acc_copyin, "hb>p", KEEP_DATA)
WITH_SHIMS(acc_copyin_async, "hba", KEEP_DATA)
WITH_SHIMS(acc_present_or_copyin, "hb>p", KEEP_DATA)
ROUTINE(acc_pcopyin, "hb>p", KEEP_DATA)
WITH_SHIMS(acc_copyout, "hb", KEEP_DATA)
WITH_SHIMS(acc_copyout_async, "hba", KEEP_DATA)
WITH_SHIMS(acc_copyout_finalize, "hb", KEEP_DATA)
ROUTINE(acc_copyout_finalize_async, "hba", KEEP_DATA)
ROUTINE(acc_attach, "h", KEEP_DATA)
ROUTINE(acc_attach_async, "ha", KEEP_DATA)
ROUTINE(acc_detach, "h", KEEP_DATA)
ROUTINE(acc_detach_async, "ha", KEEP_DATA)
ROUTINE(acc_detach_finalize, "h", KEEP_DATA)
ROUTINE(acc_detach_finalize_async, "ha", KEEP_DATA)

WITH_SHIMS(acc_update_device, "hb", KEEP_COPY)
WITH_SHIMS(acc_update_device_async, "hba", KEEP_COPY)
WITH_SHIMS(acc_update_self, "hb", KEEP_COPY)
WITH_SHIMS(acc_update_self_async, "hba", KEEP_COPY)
ROUTINE(acc_memcpy_to_device, "dhb", KEEP_COPY)
ROUTINE(acc_memcpy_to_device_async, "dhba", KEEP_COPY)
ROUTINE(acc_memcpy_from_device, "hdb", KEEP_COPY)
ROUTINE(acc_memcpy_from_device_async, "hdba", KEEP_COPY)

WITH_SHIMS(acc_is_present, "hb>i", KEEP_OTHER)
ROUTINE(acc_map_data, "hdb", KEEP_OTHER)
ROUTINE(acc_unmap_data, "h", KEEP_OTHER)
ROUTINE(acc_deviceptr, "h>p", KEEP_OTHER)
ROUTINE(acc_hostptr, "d>p", KEEP_OTHER)
ROUTINE(acc_get_current_cuda_device, ">p", KEEP_OTHER)
ROUTINE(acc_get_current_cuda_context, ">p", KEEP_OTHER)
ROUTINE(acc_get_cuda_stream, "v>p", KEEP_OTHER)
ROUTINE(acc_set_cuda_stream, "vh>i", KEEP_OTHER)
