// A loaded module's program headers, and what they lead to.
#ifndef ARCPROF_RUNTIME_SEGMENTS_H
#define ARCPROF_RUNTIME_SEGMENTS_H

#include <elf.h>

#include "runtime/core/peek.h"
#include "runtime/unwind/bytes.h"

struct segments {
	const Elf64_Phdr *items;
	unsigned count;
	uint64_t bias;
};

/** Those of the ELF header at @p header, or none. @p peek is NULL if it is known to be there. */
struct segments segments_at(struct peek *peek, uint64_t header, uint64_t bias);

const Elf64_Phdr *segments_find(struct segments segments, uint32_t type);

/** The loaded one that has @p address, or NULL. */
const Elf64_Phdr *segments_holding(struct segments segments, uint64_t address);

/** A number in the dynamic section, or the table that it points to. 0 if there is none. */
uint64_t segments_dynamic(struct segments segments, int64_t tag);
const void *segments_table(struct segments segments, int64_t tag);

struct symbols {
	const Elf64_Sym *first, *end;
};

/** The dynamic ones. */
struct symbols segments_symbols(struct segments segments);

/** The content of a note, or no bytes. @p peek may be NULL, as above. */
struct bytes segments_note(struct peek *peek, struct segments segments, const char *owner,
			   uint32_t type);

/** Find the absolute path of the file that is mapped there, and whether it is gone from it. */
bool segments_path(struct segments segments, char *path, size_t size, bool *is_deleted);

#endif
