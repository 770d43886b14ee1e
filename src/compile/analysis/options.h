/* Was a unit compiled in the same way on both sides of a comparison? */
#ifndef LEVER_COMPILE_ANALYSIS_OPTIONS_H
#define LEVER_COMPILE_ANALYSIS_OPTIONS_H

#include "compile/namer.h"
#include "compile/unit.h"

/** Such as "'gcc -O0' became 'clang -O3'", to be freed. NULL if they agree, or one is unknown. */
char *build_options_differ(const struct build_unit *baseline, const struct build_unit *current,
			   const struct build_place places[2]);

#endif
