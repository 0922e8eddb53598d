#include "runtime/collectors/stack_tree.h"

static struct recording_key *find(const struct index *index, const struct recording_key *wanted)
{
	struct recording_key *key = table_chain(index->table, wanted->from, wanted->address);
	while (key && (key->address != wanted->address || key->from != wanted->from ||
		       key->module != wanted->module || key->head.kind != wanted->head.kind))
		key = table_next(key);
	return key;
}

static void *intern(struct thread *thread, struct index *index, const struct recording_key *wanted,
		    size_t size)
{
	struct recording_key *key = find(index, wanted);
	if (key)
		return key;
	key = store_reserve(&thread->writer, wanted->head.kind, size);
	if (!key)
		return NULL;
	key->module = wanted->module;
	key->address = wanted->address;
	key->from = wanted->from;
	if (wanted->head.kind == RECORD_FRAME)
		((struct recording_frame *)key)->id = store_next_id(&thread->writer);
	store_commit(&thread->writer);
	index_add(index, key);
	return key;
}

static uint32_t add_frame(struct thread *thread, struct index *frames, uint32_t caller,
			  struct frame frame)
{
	struct recording_key key = { .head.kind = RECORD_FRAME,
				     .module = frame.module,
				     .address = frame.address,
				     .from = (uint64_t)frame.type << 32 | caller };
	const struct recording_frame *added = intern(thread, frames, &key, sizeof(*added));
	return added ? (uint32_t)added->id : 0;
}

struct walked stack_tree_add(struct thread *thread, struct index *frames,
			     struct stack_bounds *bounds, const struct registers *registers)
{
	const struct unwinder *unwinder =
		unwind(thread->workspace, &thread->writer, bounds, registers);
	if (!unwinder || !unwinder->depth)
		return (struct walked){ 0 };
	uint32_t leaf = 0;
	if (!unwinder->is_whole) {
		leaf = add_frame(thread, frames, 0, (struct frame){ .type = FRAME_TRUNCATED });
		if (!leaf)
			return (struct walked){ 0 };
	}
	for (uint32_t i = unwinder->depth; i--;) {
		leaf = add_frame(thread, frames, leaf, unwinder->frames[i]);
		if (!leaf)
			break;
	}
	return (struct walked){ leaf, unwinder->depth };
}

bool stack_tree_add_time(struct thread *thread, struct index *frames, uint32_t leaf,
			 enum recording_source source, uint64_t weight)
{
	struct recording_key key = { .head.kind = RECORD_TIME, .address = source, .from = leaf };
	struct recording_time *time = leaf ? intern(thread, frames, &key, sizeof(*time)) : NULL;
	if (time)
		recording_time_add(time, weight);
	return time;
}
