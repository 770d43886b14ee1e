/* Which system calls the recorder looks at. */
#ifndef LEVER_PROFILE_KERNEL_CLASSES_H
#define LEVER_PROFILE_KERNEL_CLASSES_H

#include "profile/bpf/recorder/records.h"

/** An enum call_class for each call's number. */
extern const uint8_t call_classes[CALL_NUMBERS];

#endif
