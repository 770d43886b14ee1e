/* One ELF file with its debug information, wherever that is kept. Addresses are as linked. */
#ifndef LEVER_SYMBOLS_MODULE_H
#define LEVER_SYMBOLS_MODULE_H

#include "util/memory.h"
#include "util/nomalloc/intern.h"

#include <elfutils/libdwfl.h>

/** Addresses with a name or a compilation unit. */
struct span {
	uint64_t start, end;
	const char *name;
	int rank; // Among names for one address, the lowest is used.
	Dwarf_Die unit;
};

/** In order of address. */
struct spans {
	struct span *items;
	size_t count, capacity;
};

struct symbol_module {
	Dwfl *session;
	Dwfl_Module *module; // NULL if it cannot be used.
	struct spans functions, units;
	struct spans variables;
	bool units_loaded, variables_loaded;
	Dwarf_Addr dwarf_bias;
	const char *missing_split_unit; // The name of a .dwo file that was needed, or NULL.
};

/** If the user has set it, libdwfl asks these debuginfod servers for what this machine lacks. */
#define SERVERS_VARIABLE "DEBUGINFOD_URLS"

enum module_servers { SERVERS_NONE, SERVERS_ASKED, SERVERS_SILENT };

/** Limit the wait for those servers. It changes the environment, so call it before any thread. */
void modules_bound_downloads(void);
enum module_servers module_servers(void);

/** A file without a build id is trusted only if it is no newer than `built_before`. */
struct symbol_module module_load(const char *path, struct str build_id, time_t built_before);
/** Whichever build is there. */
struct symbol_module module_load_any(const char *path);
void module_deinit(struct symbol_module *module);

/** Their addresses lack `dwarf_bias`. */
const struct spans *module_units(struct symbol_module *module);

/** The variable that an address is in, or NULL. */
const struct span *module_variable_at(struct symbol_module *module, uint64_t address);

/** From the first byte of its code to the last. */
struct span module_code(const struct symbol_module *module);

struct span *spans_find(const struct spans *spans, uint64_t address);
/** Of the first that starts after `address`; or UINT64_MAX. */
uint64_t spans_next_start(const struct spans *spans, uint64_t address);

/** A path from a unit's tables, made absolute if it can be. To be freed. */
char *unit_path(Dwarf_Die *unit, const char *file);

/** The first row for an address is the function's own; later ones may be of code inlined there. */
Dwarf_Line *unit_first_line(Dwarf_Die *unit, Dwarf_Addr address);

/** The file of an address, or of the function whose entry it is. To be freed; NULL if it is
 * unknown. */
char *module_line_at(struct symbol_module *module, uint64_t address, bool is_entry,
		     uint32_t *ret_line);

/** Between a place in a file's code and its address as linked. An offset may start the page. */
bool elf_address_of(const char *path, uint64_t offset, uint64_t *ret);
bool module_address_of(const struct symbol_module *module, uint64_t offset, uint64_t *ret);
bool elf_offset_of(const char *path, uint64_t address, uint64_t *ret);

/** Whether the file is a program that has no loader, and so ignores LD_PRELOAD. */
bool program_is_static(const char *path);

#endif
