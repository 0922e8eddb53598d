// The strongly connected components of a call graph. One with several members is a cycle.
#ifndef ARCPROF_ANALYSIS_COMPONENTS_H
#define ARCPROF_ANALYSIS_COMPONENTS_H

#include "analysis/graph.h"

/** All zero is empty. Components are numbered so that callees come before their callers. */
struct components {
	struct arena arena;
	uint32_t count;
	uint32_t *of;		 // By function.
	struct id_lists members; // In the order in which the search entered them.
	uint64_t *calls;	 // By component: calls from outside it.

	uint32_t cycle_count;
	uint32_t *cycle_number; // By component: from 1, or 0 if it is no cycle.
};

/** The search visits functions and edges in GNU gprof's order, so that cycles get its numbers. */
struct error *components_find(const struct graph *graph, struct components *out);
void components_deinit(struct components *components);

static inline uint32_t components_cycle_of(const struct components *components, uint32_t function)
{
	return components->cycle_number[components->of[function]];
}

#endif
