// Walks the calling thread's stack. It takes no lock and cannot fault. Signals must be blocked.
#ifndef ARCPROF_RUNTIME_UNWIND_H
#define ARCPROF_RUNTIME_UNWIND_H

#include "runtime/unwind/modules.h"

enum { UNWIND_STEPS = 2048, UNWIND_MOST_SAVED = 12 };

struct frame {
	uint64_t address;
	uint32_t module;
	enum recording_frame_type type;
};

/** How to leave the frame at one address, in the form that nearly every frame has. */
struct step {
	uint64_t key;
	uint32_t module;
	int32_t base_offset;
	uint8_t kind;
	uint8_t base_register;
	uint8_t saved_count;
	uint8_t saved[UNWIND_MOST_SAVED];
	int16_t saved_offsets[UNWIND_MOST_SAVED];
};

/** All zero is ready for use. */
struct unwinder {
	uint32_t depth;
	uint32_t waits; // Frames of the wrappers of waits that the walk passed.
	bool is_whole;
	struct frame frames[RECORDING_MOST_FRAMES]; // Innermost first, and none of the runtime's.
	struct step steps[UNWIND_STEPS];
};

/** A walk that starts in a hook has the one frame FRAME_HOOKS. */
void unwind(struct unwinder *unwinder, struct writer *writer, struct peek *peek,
	    const struct registers *start);

#endif
