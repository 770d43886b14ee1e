/* A binary heap in a VECTOR, with the least item first. */
#ifndef LEVER_UTIL_HEAP_H
#define LEVER_UTIL_HEAP_H

#include <stddef.h>

/** Move item number `from` down to its place. `is_less` is given pointers to two items. */
#define HEAP_SIFT_DOWN(heap, from, is_less)                                                 \
	do {                                                                                \
		__auto_type items_ = (heap)->items;                                         \
		size_t at_ = (from);                                                        \
		__auto_type moved_ = items_[at_];                                           \
		for (size_t child_; (child_ = 2 * at_ + 1) < (heap)->count; at_ = child_) { \
			child_ += child_ + 1 < (heap)->count &&                             \
				  is_less(&items_[child_ + 1], &items_[child_]);            \
			if (!is_less(&items_[child_], &moved_))                             \
				break;                                                      \
			items_[at_] = items_[child_];                                       \
		}                                                                           \
		items_[at_] = moved_;                                                       \
	} while (0)

#endif
