// Room for records in the recording. No descriptor stays open: the program may close them all.
#ifndef ARCPROF_RUNTIME_STORE_H
#define ARCPROF_RUNTIME_STORE_H

#include "runtime/core/system.h"
#include "runtime/layout.h"

/** One thread's place in the file. All zero is a writer that has written nothing. */
struct writer {
	struct recording_slab *slab;
	uint64_t slab_offset;
	uint32_t thread; // The id that its slabs bear.
	bool is_full;	 // It was refused a slab, and does not ask again.
};

/** NULL unless this process is being recorded. */
extern struct recording_header *store_header;

/** Join the recording at @p path, if it is one that this process may write to. */
bool store_open(const char *path);

/** A zeroed record with its head set, or NULL. Commit it before reserving another. */
void *store_reserve(struct writer *writer, enum recording_kind kind, size_t size);

/** Show the reserved record to readers, and return its id. */
uint32_t store_commit(struct writer *writer);

/** The id of @p record, which must be in the file. */
uint32_t store_id(const void *record);

static inline void store_trouble(enum recording_trouble trouble)
{
	__atomic_fetch_or(&store_header->troubles, trouble, __ATOMIC_RELAXED);
}

#endif
