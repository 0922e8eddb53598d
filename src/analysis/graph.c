#include "analysis/graph.h"

static uint32_t end_of(const struct call *call, bool callee)
{
	return callee ? call->callee : call->caller;
}

// For a counting sort by one end: where each function's calls will end.
static struct error *count_by_end(struct arena *arena, const struct call *calls, uint32_t count,
				  uint32_t functions, bool by_callee, uint32_t **out)
{
	uint32_t *ends;
	TRY(ARENA_NEW(arena, ends, (size_t)functions + 1));
	for (uint32_t i = 0; i < count; i++)
		if (calls[i].callee != NONE)
			ends[end_of(&calls[i], by_callee)]++;
	for (uint32_t f = 0; f < functions; f++)
		ends[f + 1] += ends[f];
	*out = ends;
	return NULL;
}

// Add each call to the oldest one between the same two functions, and drop it.
static struct error *sum_pairs(struct call *calls, uint32_t count, uint32_t functions)
{
	SCOPED(arena_deinit) struct arena scratch = { 0 };
	uint32_t *start;
	uint32_t *by_caller;
	struct latest {
		uint32_t caller_plus_one, call;
	} * latest; // By callee.
	TRY(count_by_end(&scratch, calls, count, functions, false, &start));
	TRY(ARENA_NEW(&scratch, by_caller, count));
	TRY(ARENA_NEW(&scratch, latest, functions));
	for (uint32_t i = 0; i < count; i++)
		if (calls[i].callee != NONE)
			by_caller[--start[calls[i].caller]] = i;

	for (uint32_t at = 0; at < start[functions]; at++) {
		struct call *call = &calls[by_caller[at]];
		struct latest *newer = &latest[call->callee];
		if (newer->caller_plus_one == call->caller + 1) {
			call->count += calls[newer->call].count;
			calls[newer->call].callee = NONE;
		}
		*newer = (struct latest){ call->caller + 1, by_caller[at] };
	}
	return NULL;
}

static struct error *list_edges(struct graph *graph, const struct call *calls, uint32_t count,
				bool by_callee)
{
	struct edge_lists *lists = by_callee ? &graph->in : &graph->out;
	TRY(count_by_end(&graph->arena, calls, count, graph->function_count, by_callee,
			 &lists->start));
	graph->edge_count = lists->start[graph->function_count];
	// With room to spare for a prefetch past the last list.
	TRY(ARENA_NEW(&graph->arena, lists->edges, (size_t)graph->edge_count + GRAPH_LOOK_AHEAD));
	for (uint32_t i = 0; i < count; i++)
		if (calls[i].callee != NONE)
			lists->edges[--lists->start[end_of(&calls[i], by_callee)]] = calls[i];
	return NULL;
}

struct error *graph_build(const struct function_table *table, struct call *calls,
			  uint32_t call_count, struct graph *out)
{
	uint32_t functions = table->count + 1;
	out->function_count = functions;
	out->opaque = function_table_unknown(table);
	TRY(sum_pairs(calls, call_count, functions));
	TRY(list_edges(out, calls, call_count, false));
	TRY(list_edges(out, calls, call_count, true));

	TRY(ARENA_NEW(&out->arena, out->calls, functions));
	TRY(ARENA_NEW(&out->arena, out->recursive_calls, functions));
	for (uint32_t i = 0; i < out->edge_count; i++) {
		struct call edge = out->in.edges[i];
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
