/*
 * The hooks that -finstrument-functions calls. `lever record --functions` preloads them over the
 * empty ones in libc. They are in liblever.a too, for static programs, and so that a program that
 * has its own copy of the runtime records its functions and its zones in that one.
 */
#include "runtime/functions.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the compiler chooses these names.

LEVER_API void __cyg_profile_func_enter(void *function, void *caller);
LEVER_API void __cyg_profile_func_exit(void *function, void *caller);

void __cyg_profile_func_enter(void *function, void *caller)
{
	lever_private_function_enter(function, caller, __builtin_return_address(0),
				     __builtin_dwarf_cfa());
}

void __cyg_profile_func_exit(void *function, void *caller)
{
	lever_private_function_exit(function, caller);
}

// NOLINTEND(bugprone-reserved-identifier)
