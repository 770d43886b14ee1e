/* Calling the function that an agent's wrapper hides. */
#ifndef LEVER_PROFILE_AGENT_NEXT_H
#define LEVER_PROFILE_AGENT_NEXT_H

#include "util/nomalloc/sys.h"

#define WRAPPER __attribute__((visibility("default")))

struct next {
	const char *name;
	void *call;
};

/** The next definition of `function`. */
#define NEXT(function)                                                                       \
	__extension__({                                                                      \
		static struct next next_                                                     \
			__attribute__((section("lever_next"), used)) = { #function, NULL };  \
		void *call_ = __atomic_load_n(&next_.call, __ATOMIC_RELAXED);                \
		(__typeof__(&(function)))(LIKELY(call_) ? call_ : lvr_next_resolve(&next_)); \
	})

void *lvr_next_resolve(struct next *next);

/** Look them all up now, since that takes the loader's lock and is unsafe in a signal handler. */
void lvr_next_resolve_all(void);

#endif
