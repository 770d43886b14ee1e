/* The kernel sees every lock, condition and barrier as a futex. The stack tells them apart. */
#ifndef LEVER_PROFILE_KERNEL_FUTEX_KIND_H
#define LEVER_PROFILE_KERNEL_FUTEX_KIND_H

#include "profile/code_index.h"
#include "trace/activity/activity.h"

/** What a futex call from these places, innermost first, is a part of; or WAIT_FUTEX. */
enum wait_kind futex_kind(const struct code_index *code, const uint32_t *places, size_t depth);

/** Whether that call is within one that lever's agent wraps, and so records. */
bool futex_is_wrapped(const struct code_index *code, const uint32_t *places, size_t depth);

#endif
