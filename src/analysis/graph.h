// The call graph: one edge for each pair of functions, in flat arrays.
#ifndef ARCPROF_ANALYSIS_GRAPH_H
#define ARCPROF_ANALYSIS_GRAPH_H

#include "resolve/attribution.h"

/** For each of several owners, a list of numbers. */
struct id_lists {
	uint32_t *start; // One more than there are owners.
	uint32_t *ids;
};

static inline uint32_t id_lists_length(const struct id_lists *lists, uint32_t owner)
{
	return lists->start[owner + 1] - lists->start[owner];
}

static inline const uint32_t *id_lists_begin(const struct id_lists *lists, uint32_t owner)
{
	return lists->ids + lists->start[owner];
}

// NOLINTBEGIN(bugprone-macro-parentheses): `id` is being declared.
#define ID_LISTS_FOR_EACH(lists, owner, id)                                                 \
	for (uint32_t id, id##_at_ = (lists)->start[owner];                                 \
	     id##_at_ < (lists)->start[(owner) + 1] && (id = (lists)->ids[id##_at_], true); \
	     id##_at_++)
// NOLINTEND(bugprone-macro-parentheses)

/** All zero is empty. */
struct graph {
	struct arena arena;
	uint32_t function_count;
	uint32_t opaque; // The function that stands for many, so that no time flows out of it.
	uint32_t edge_count;
	struct call *edges;	   // In the order in which the profile first mentioned them.
	struct id_lists out, in;   // Each function's edges, newest first.
	uint64_t *calls;	   // By function: calls from other functions.
	uint64_t *recursive_calls; // By function: calls from itself.
};

/** Sum @p calls, passing over the dropped ones. The table's unknown function is opaque. */
struct error *graph_build(const struct function_table *table, const struct call *calls,
			  uint32_t call_count, struct graph *out);
void graph_deinit(struct graph *graph);

#endif
