// What a function's first instructions say of a frame that is found by the frame pointer.
#ifndef ARCPROF_OBJECT_UNWIND_PROLOGUE_H
#define ARCPROF_OBJECT_UNWIND_PROLOGUE_H

#include "object/unwind/frame_rules.h"

/** All zero is nothing known. */
struct prologue {
	uint64_t entry;	    // A link address.
	uint64_t size;	    // From the stack pointer up to the frame pointer, at least.
	uint64_t arguments; // Pushed below that, for the call at this address.
	bool is_fixed;	    // Nothing else makes the frame larger.
};

/** For the function that holds the link address @p address. Only x86-64's code is read. */
struct error *prologue_find(struct frame_rules *rules, const struct unwind_cpu *cpu,
			    uint64_t address, struct prologue *out);

#endif
