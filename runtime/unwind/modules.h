// Which loaded file an address is in. Each is written to the recording when it is first met,
// because `dlclose` lets its addresses be used again. Signals must be blocked.
#ifndef ARCPROF_RUNTIME_MODULES_H
#define ARCPROF_RUNTIME_MODULES_H

#include <elf.h>

#include "runtime/core/store.h"
#include "runtime/unwind/cfi.h"

/** The id of a module for which the recording had no room. */
#define MODULE_LOST UINT32_MAX

/** All zero is code in no module. Valid while some thread is running in it. */
struct module {
	uint64_t start, end;
	uint64_t frame_index; // The address of `.eh_frame_hdr`, or 0.
	uint32_t id;
	bool is_permanent, is_program, is_loader;
};

/** A module's program headers, in memory. */
struct segments {
	const Elf64_Phdr *items;
	unsigned count;
	uint64_t bias;
};

const Elf64_Phdr *segments_find(struct segments segments, uint32_t type);

/** A number in the dynamic section, or the table that it points to. 0 if there is none. */
uint64_t segments_dynamic(struct segments segments, int64_t tag);
const void *segments_table(struct segments segments, int64_t tag);

/** The program itself. */
extern struct program {
	uint64_t start, end;
	struct segments segments;
} modules_program;

void modules_init(struct peek *peek);

struct module modules_find(struct writer *writer, struct peek *peek, uint64_t address);

bool modules_find_function(struct peek *peek, const struct module *module, uint64_t address,
			   struct cfi_entry *out);

/** Find the absolute path of the file mapped at @p address, and whether it is gone from there. */
bool modules_mapped_path(uint64_t address, char *path, size_t size, bool *is_deleted);

/** Write the names of the functions of the vDSO, which is @p module. */
void modules_name_vdso(struct writer *writer, struct peek *peek, const struct module *module,
		       struct segments segments);

#endif
