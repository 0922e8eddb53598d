// Gabow's path-based search, with its own stacks because a call chain may be a million deep.
#include "analysis/components.h"

struct step {
	uint32_t function;
	uint32_t next_edge; // A position in the graph's lists of outgoing edges.
};

struct search {
	const struct graph *graph;
	struct components *result;
	struct step *path;
	uint32_t depth;
	uint32_t *open; // Functions that were entered and have no component yet.
	uint32_t open_count;
	uint32_t *leaders; // Positions in `open` at which a component may start.
	uint32_t leader_count;
	uint32_t *position; // By function: 1 + its position in `open`; 0 before entry; NONE after.
};

static void enter(struct search *s, uint32_t function)
{
	s->path[s->depth++] = (struct step){ function, s->graph->out.start[function] };
	s->leaders[s->leader_count++] = s->open_count;
	s->open[s->open_count++] = function;
	s->position[function] = s->open_count;
	EDGES_FOR_EACH(&s->graph->out, function, edge)
		edge_lists_prefetch(&s->graph->out, edge->callee);
}

static void leave(struct search *s, uint32_t function)
{
	s->depth--;
	uint32_t first = s->leaders[s->leader_count - 1];
	if (s->position[function] != first + 1)
		return;

	struct components *result = s->result;
	uint32_t filled = result->members.start[result->count];
	for (uint32_t i = first; i < s->open_count; i++) {
		result->members.ids[filled++] = s->open[i];
		result->of[s->open[i]] = result->count;
		s->position[s->open[i]] = NONE;
	}
	result->members.start[++result->count] = filled;
	s->open_count = first;
	s->leader_count--;
}

static void search_from(struct search *s, uint32_t root)
{
	const struct graph *graph = s->graph;
	for (enter(s, root); s->depth;) {
		struct step *step = &s->path[s->depth - 1];
		if (step->next_edge == graph->out.start[step->function + 1]) {
			leave(s, step->function);
			continue;
		}
		uint32_t callee = graph->out.edges[step->next_edge++].callee;
		if (callee == graph->opaque)
			continue;
		if (!s->position[callee])
			enter(s, callee);
		while (s->leaders[s->leader_count - 1] >= s->position[callee])
			s->leader_count--;
	}
}

static struct error *describe(const struct graph *graph, struct components *out)
{
	TRY(ARENA_NEW(&out->arena, out->calls, out->count));
	TRY(ARENA_NEW(&out->arena, out->cycle_number, out->count));
	for (uint32_t function = 0; function < graph->function_count; function++) {
		uint32_t component = out->of[function];
		if (out->members.start[component + 1] - out->members.start[component] == 1) {
			out->calls[component] = graph->calls[function];
			continue;
		}
		if (components_head(out, component) == function)
			out->cycle_number[component] = ++out->cycle_count;
		EDGES_FOR_EACH(&graph->in, function, edge)
			if (out->of[edge->caller] != component)
				out->calls[component] += edge->count;
	}
	return NULL;
}

struct error *components_find(const struct graph *graph, struct components *out)
{
	size_t functions = graph->function_count;
	SCOPED(arena_deinit) struct arena scratch = { 0 };
	struct search search = { .graph = graph, .result = out };
	TRY(ARENA_NEW(&scratch, search.path, functions));
	TRY(ARENA_NEW(&scratch, search.open, functions));
	TRY(ARENA_NEW(&scratch, search.leaders, functions));
	TRY(ARENA_NEW(&scratch, search.position, functions));
	TRY(ARENA_NEW(&out->arena, out->of, functions));
	TRY(ARENA_NEW(&out->arena, out->members.start, functions + 1));
	TRY(ARENA_NEW(&out->arena, out->members.ids, functions));

	for (uint32_t function = 0; function < functions; function++)
		if (!search.position[function])
			search_from(&search, function);
	return describe(graph, out);
}

void components_deinit(struct components *components)
{
	arena_deinit(&components->arena);
	*components = (struct components){ 0 };
}
