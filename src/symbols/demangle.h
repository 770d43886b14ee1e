#ifndef LEVER_SYMBOLS_DEMANGLE_H
#define LEVER_SYMBOLS_DEMANGLE_H

/** A C++, Rust or Fortran symbol as its author wrote it, and any other as it is. To be freed. */
char *demangle(const char *symbol);

#endif
