#include "object/unwind/stack_walk.h"

#include "object/call_site.h"
#include "object/unwind/prologue.h"

enum {
	WORD = 8,
	LARGEST_FRAME = 1 << 20,
	MOST_GUESSES = 16, // In one walk, since each may be followed to the root.
};

/** A frame, and what is known of its code. */
struct position {
	struct unwind_registers registers;
	struct unwind_place place;
	Dwarf_Frame *rule;     // Or NULL.
	struct call_site call; // That returns here.
	bool is_return, is_signal;
};

struct walk {
	const struct unwind_target *target;
	uint32_t most_frames;
	unsigned guesses;
};

static uint64_t link_address(const struct position *at)
{
	return at->registers.pc - at->is_return - at->place.bias;
}

static struct error *locate(const struct walk *walk, struct position *at, bool is_likely)
{
	const struct unwind_target *target = walk->target;
	// No address of code has the bits in which AArch64 signs one.
	at->registers.pc &= (UINT64_C(1) << 48) - 1;
	at->rule = NULL;
	at->call = (struct call_site){ CALL_UNKNOWN };
	at->is_signal = false;
	TRY(target->find_place(target->memory.context, at->registers.pc - at->is_return, is_likely,
			       &at->place));
	if (!at->place.rules)
		return NULL;
	if (at->is_return)
		at->call = call_site_before(at->place.rules->object, link_address(at) + 1, false);
	TRY(frame_rules_find(at->place.rules, link_address(at), &at->rule));
	if (at->rule)
		dwarf_frame_info(at->rule, NULL, NULL, &at->is_signal);
	return NULL;
}

static bool is_plausible(const struct position *at)
{
	return at->place.is_code && (at->call.kind != CALL_NONE || at->is_signal);
}

// Generated code has no rules, but mostly keeps the chain of frame pointers.
static enum unwind_step step_by_frame_pointer(const struct unwind_target *target,
					      struct unwind_registers *registers)
{
	const struct unwind_cpu *cpu = target->cpu;
	struct unwind_memory memory = target->memory;
	uint64_t frame = registers->values[cpu->fp];
	if (!unwind_knows(registers, cpu->fp) ||
	    frame - registers->values[cpu->sp] > LARGEST_FRAME ||
	    !memory.read_word(memory.context, frame, &registers->values[cpu->fp]) ||
	    !memory.read_word(memory.context, frame + WORD, &registers->pc))
		return UNWIND_FAILED;
	unwind_set(registers, cpu->sp, frame + UINT64_C(2) * WORD);
	return UNWIND_STEPPED;
}

static struct error *step(const struct walk *walk, struct position *at, bool is_likely,
			  enum unwind_step *out)
{
	const struct unwind_target *target = walk->target;
	*out = at->rule ? frame_rules_step(at->rule, target->cpu, target->memory, &at->registers)
			: step_by_frame_pointer(target, &at->registers);
	if (*out != UNWIND_STEPPED)
		return NULL;
	at->is_return = !at->is_signal;
	TRY(locate(walk, at, is_likely));
	*out = is_plausible(at) ? UNWIND_STEPPED : UNWIND_FAILED;
	return NULL;
}

static struct error *reaches_root(const struct walk *walk, struct position at, bool *out)
{
	enum unwind_step result = UNWIND_STEPPED;
	for (uint32_t depth = 0; result == UNWIND_STEPPED && depth < walk->most_frames; depth++)
		TRY(step(walk, &at, false, &result));
	*out = result == UNWIND_AT_ROOT;
	return NULL;
}

enum evidence { EVIDENCE_NONE, EVIDENCE_SOME_CALL, EVIDENCE_THIS_CALL };

// How well the caller that @p frame would lead to fits the function at @p at.
static struct error *try_frame(const struct walk *walk, const struct position *at, uint64_t entry,
			       uint64_t frame, struct position *caller, enum evidence *out)
{
	enum unwind_step result;
	*caller = *at;
	unwind_set(&caller->registers, walk->target->cpu->fp, frame);
	TRY(step(walk, caller, false, &result));
	bool calls_it = caller->call.kind == CALL_DIRECT &&
			caller->place.rules == at->place.rules && caller->call.target == entry;
	*out = result != UNWIND_STEPPED ? EVIDENCE_NONE
	       : calls_it		? EVIDENCE_THIS_CALL
					: EVIDENCE_SOME_CALL;
	return NULL;
}

// A frame that grows at run time is searched for its return address. Earlier calls have left others
// there, so one counts only if it follows a call of this function or else leads to the root.
static struct error *search_frame(struct walk *walk, const struct position *at, uint64_t entry,
				  uint64_t lowest, uint64_t *out)
{
	struct unwind_memory memory = walk->target->memory;
	uint64_t word;
	*out = 0;
	for (uint64_t frame = lowest; frame - lowest < LARGEST_FRAME &&
				      memory.read_word(memory.context, frame + WORD, &word);
	     frame += WORD) {
		struct unwind_place place;
		struct position caller;
		enum evidence evidence;
		TRY(walk->target->find_place(memory.context, word, false, &place));
		if (!place.is_code)
			continue;
		TRY(try_frame(walk, at, entry, frame, &caller, &evidence));
		bool fits = evidence == EVIDENCE_THIS_CALL;
		if (evidence == EVIDENCE_SOME_CALL && !*out && walk->guesses++ < MOST_GUESSES)
			TRY(reaches_root(walk, caller, &fits));
		*out = fits ? frame : *out;
		if (evidence == EVIDENCE_THIS_CALL)
			break;
	}
	return NULL;
}

// The kernel tells a sleeping thread's stack pointer, but not its frame pointer.
static struct error *recover_frame_pointer(struct walk *walk, struct position *at)
{
	const struct unwind_cpu *cpu = walk->target->cpu;
	struct prologue prologue;
	struct position caller;
	enum evidence evidence;
	TRY(prologue_find(at->place.rules, cpu, link_address(at), &prologue));
	uint64_t frame = at->registers.values[cpu->sp] + prologue.size;
	TRY(try_frame(walk, at, prologue.entry, frame, &caller, &evidence));
	if (evidence < (prologue.is_fixed ? EVIDENCE_SOME_CALL : EVIDENCE_THIS_CALL))
		TRY(search_frame(walk, at, prologue.entry, frame, &frame));
	if (frame)
		unwind_set(&at->registers, cpu->fp, frame);
	return NULL;
}

// `makecontext` plants the address of a function's entry as a coroutine's root.
static struct error *is_coroutine_root(struct position *at, bool *out)
{
	Dwarf_Frame *rule = NULL;
	Dwarf_Addr start;
	if (at->place.rules && at->call.kind == CALL_NONE)
		TRY(frame_rules_find(at->place.rules, link_address(at) + 1, &rule));
	*out = rule && dwarf_frame_info(rule, &start, NULL, NULL) >= 0 &&
	       start == link_address(at) + 1;
	return NULL;
}

struct error *stack_walk(const struct unwind_target *target, struct unwind_registers registers,
			 uint32_t most_frames, struct unwound_stack *out)
{
	struct walk walk = { target, most_frames, 0 };
	struct position at = { .registers = registers };
	out->frames.count = 0;
	TRY(locate(&walk, &at, true));
	enum unwind_step result = UNWIND_STEPPED;
	while (result == UNWIND_STEPPED && out->frames.count < most_frames) {
		TRY(VECTOR_PUSH(&out->frames, (struct unwound_frame){ at.registers.pc, at.is_return,
								      at.is_signal }));
		TRY(step(&walk, &at, true, &result));
		if (result == UNWIND_NEEDS_FP) {
			TRY(recover_frame_pointer(&walk, &at));
			TRY(step(&walk, &at, true, &result));
		}
	}
	out->is_whole = result == UNWIND_AT_ROOT;
	if (result != UNWIND_FAILED)
		return NULL;
	TRY(is_coroutine_root(&at, &out->is_whole));
	return out->is_whole ? VECTOR_PUSH(&out->frames,
					   (struct unwound_frame){ .address = at.registers.pc })
			     : NULL;
}
