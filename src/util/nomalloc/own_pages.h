#ifndef LEVER_UTIL_NOMALLOC_OWN_PAGES_H
#define LEVER_UTIL_NOMALLOC_OWN_PAGES_H

/** Linux ignores an anonymous mapping's descriptor. This one keeps ours out of `--allocations`. */
#define OWN_PAGES_FD (-2)

#endif
