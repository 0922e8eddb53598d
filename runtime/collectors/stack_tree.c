#include "runtime/collectors/stack_tree.h"

struct recording_frame *stack_tree_add_frame(struct thread *thread, struct recording_frame *caller,
					     struct frame frame)
{
	uint64_t from = (uint64_t)frame.type << 32 | (caller ? store_id(caller) : 0);
	struct recording_key *key = table_chain(thread->frames.table, from, frame.address);
	for (; key; key = table_next(key))
		if (key->address == frame.address && key->from == from &&
		    key->module == frame.module)
			return (struct recording_frame *)key;

	struct recording_frame *added =
		store_reserve(&thread->writer, RECORD_FRAME, sizeof(*added));
	if (!added)
		return NULL;
	added->key.module = frame.module;
	added->key.address = frame.address;
	added->key.from = from;
	store_commit(&thread->writer);
	index_add(&thread->frames, &added->key);
	return added;
}

struct recording_frame *stack_tree_add(struct thread *thread, const struct registers *registers)
{
	struct unwinder *unwinder = &thread->unwinder;
	unwind(unwinder, &thread->writer, &thread->peek, registers);
	thread_note_name(thread);
	struct recording_frame *frame = NULL;
	if (!unwinder->is_whole) {
		frame = stack_tree_add_frame(thread, NULL,
					     (struct frame){ .type = FRAME_TRUNCATED });
		if (!frame || !unwinder->depth)
			return NULL;
	}
	for (uint32_t i = unwinder->depth; i--;) {
		frame = stack_tree_add_frame(thread, frame, unwinder->frames[i]);
		if (!frame)
			break;
	}
	return frame;
}

struct recording_frame *stack_tree_add_sample(struct thread *thread, const ucontext_t *context,
					      uint64_t weight)
{
	struct registers registers;
	cpu_interrupted(context, &registers);
	struct recording_frame *frame = stack_tree_add(thread, &registers);
	if (frame) {
		frame->weight += weight;
		frame->key.count++;
	}
	return frame;
}
