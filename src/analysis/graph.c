#include "analysis/graph.h"

// Group the calls by one of their ends, newest first, by counting.
static struct error *group(struct arena *arena, const struct call *calls, uint32_t count,
			   uint32_t functions, bool by_callee, struct id_lists *out)
{
	TRY(ARENA_NEW(arena, out->start, (size_t)functions + 1));
	TRY(ARENA_NEW(arena, out->ids, count));
	for (uint32_t i = 0; i < count; i++)
		if (calls[i].callee != NONE)
			out->start[by_callee ? calls[i].callee : calls[i].caller]++;
	for (uint32_t f = 0; f < functions; f++)
		out->start[f + 1] += out->start[f];
	for (uint32_t i = 0; i < count; i++)
		if (calls[i].callee != NONE)
			out->ids[--out->start[by_callee ? calls[i].callee : calls[i].caller]] = i;
	return NULL;
}

// Add each call to the oldest one between the same two functions.
static struct error *sum_pairs(struct graph *graph, const struct call *calls, uint32_t count)
{
	SCOPED(arena_deinit) struct arena scratch = { 0 };
	struct id_lists by_caller;
	struct latest {
		uint32_t caller_plus_one, call;
	} * latest; // By callee.
	TRY(group(&scratch, calls, count, graph->function_count, false, &by_caller));
	TRY(ARENA_NEW(&scratch, latest, graph->function_count));
	TRY(ARENA_NEW(&graph->arena, graph->edges, count));
	struct call *edges = graph->edges;
	if (count)
		memcpy(edges, calls, count * sizeof(*calls));

	for (uint32_t caller = 0; caller < graph->function_count; caller++) {
		ID_LISTS_FOR_EACH(&by_caller, caller, i) {
			struct latest *newer = &latest[edges[i].callee];
			if (newer->caller_plus_one == caller + 1) {
				edges[i].count += edges[newer->call].count;
				edges[newer->call].callee = NONE;
			}
			*newer = (struct latest){ caller + 1, i };
		}
	}
	for (uint32_t i = 0; i < count; i++)
		if (edges[i].callee != NONE)
			edges[graph->edge_count++] = edges[i];
	return NULL;
}

struct error *graph_build(const struct function_table *table, const struct call *calls,
			  uint32_t call_count, struct graph *out)
{
	uint32_t functions = table->count + 1;
	out->function_count = functions;
	out->opaque = function_table_unknown(table);
	TRY(sum_pairs(out, calls, call_count));
	TRY(group(&out->arena, out->edges, out->edge_count, functions, false, &out->out));
	TRY(group(&out->arena, out->edges, out->edge_count, functions, true, &out->in));

	TRY(ARENA_NEW(&out->arena, out->calls, functions));
	TRY(ARENA_NEW(&out->arena, out->recursive_calls, functions));
	for (uint32_t i = 0; i < out->edge_count; i++) {
		struct call edge = out->edges[i];
		uint64_t *sums = edge.caller == edge.callee ? out->recursive_calls : out->calls;
		sums[edge.callee] += edge.count;
	}
	return NULL;
}

void graph_deinit(struct graph *graph)
{
	arena_deinit(&graph->arena);
	*graph = (struct graph){ 0 };
}
