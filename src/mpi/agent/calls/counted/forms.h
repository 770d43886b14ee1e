/* This folder is compiled twice: for the calls with int counts, and for their _c forms. */
#ifndef LEVER_MPI_AGENT_CALLS_COUNTED_FORMS_H
#define LEVER_MPI_AGENT_CALLS_COUNTED_FORMS_H

#include "mpi/agent/calls/wrap.h"

#ifdef LARGE_FORMS
typedef MPI_Count count_t;
typedef MPI_Aint place_t;
#define FORM(name) name##_c
#else
typedef int count_t;
typedef int place_t;
#define FORM(name) name
#endif

#define NEXT_OF(name) NEXT(name)
#define NEXT_COUNTED(name) NEXT_OF(FORM(name))
#define WRAP_COUNTED(name, ...) WRAP_LIST(FORM(name), __VA_ARGS__)
#define PLAIN_CALL_OF(...) PLAIN_CALL(__VA_ARGS__)
#define PLAIN_COUNTED(name, ...) PLAIN_CALL_OF(FORM(name), __VA_ARGS__)

#endif
