// gprof's call graph.
#include "base/number.h"
#include "base/parallel.h"
#include "report/gprof_page.h"

enum { COUNT_WIDTH = 7, TIME_WIDTH = 7, INDEX_WIDTH = 6, TRADITIONAL_SHIFT = 4 };
enum { PRIMARY_GAP = 1, PRIMARY_NAME_COLUMN = 45, OTHER_NAME_COLUMN = 49 };

struct graph_page {
	struct gprof_page *page;
	struct output *out;
	const struct costs *costs;
	const struct graph *graph;
	double rate;
	double total;
	size_t shift;	     // How far the traditional layout moves everything after the times.
	struct keyed *lines; // Room for the lines of the longest entry.
	uint32_t first, end; // The entries to write.
	uint64_t limit;	     // The most of them.
};

static void write_times(const struct graph_page *g, double self, double children)
{
	gprof_column(g->out, self / g->rate, TIME_WIDTH);
	gprof_column(g->out, children / g->rate, TIME_WIDTH + g->shift);
	output_char(g->out, ' ');
}

// Two counts around @p sign. Without a sign, the second is left blank.
static void write_counts(const struct graph_page *g, uint64_t first, char sign, uint64_t second)
{
	output_unsigned(g->out, first, COUNT_WIDTH);
	size_t length = 0;
	if (sign) {
		char digits[NUMBER_SIZE];
		length = number_unsigned(digits, second);
		output_char(g->out, sign);
		output_bytes(g->out, digits, length);
	}
	output_spaces(g->out, (sign ? 0U : 1U) + COUNT_WIDTH - MIN(length, COUNT_WIDTH));
}

static struct error *end_with_label(const struct graph_page *g, size_t gap, uint32_t function)
{
	struct gprof_label label;
	TRY(gprof_page_label(g->page, function, &label));
	output_spaces(g->out, gap);
	output_bytes(g->out, label.text, label.length);
	output_char(g->out, '\n');
	if (g->page->mangled)
		gprof_page_write_mangled(
			g->page, function,
			g->shift + (gap == PRIMARY_GAP ? PRIMARY_NAME_COLUMN : OTHER_NAME_COLUMN));
	return NULL;
}

static bool stays_in_node(const struct costs *costs, struct call edge)
{
	return costs->entries[edge.caller].node == costs->entries[edge.callee].node;
}

static struct error *write_arc(const struct graph_page *g, struct call edge, uint32_t named)
{
	if (stays_in_node(g->costs, edge)) {
		output_spaces(g->out, 29 + g->shift);
		output_unsigned(g->out, edge.count, COUNT_WIDTH);
		return end_with_label(g, 13, named);
	}
	double self;
	double children;
	costs_of_edge(g->costs, edge, &self, &children);
	output_spaces(g->out, 12);
	write_times(g, self, children);
	const struct cost *entries = g->costs->entries;
	write_counts(g, edge.count, '/', entries[entries[edge.callee].node].calls);
	return end_with_label(g, 5, named);
}

// The arc to itself is least, then arcs within the cycle, then the rest by time.
static uint64_t arc_weight(const struct costs *costs, struct call edge)
{
	if (stays_in_node(costs, edge))
		return edge.caller != edge.callee;
	double self;
	double children;
	costs_of_edge(costs, edge, &self, &children);
	return ~sort_key_falling(self + children);
}

static struct error *write_arcs(const struct graph_page *g, uint32_t function, bool are_callers)
{
	const struct edge_lists *lists = are_callers ? &g->graph->in : &g->graph->out;
	const struct call *edges = edge_lists_begin(lists, function);
	uint32_t count = edge_lists_length(lists, function);
	for (uint32_t i = 0; i < count; i++)
		g->lines[i].id = count - 1 - i;

	// Callers rise toward the function's own line, and callees fall away from it.
	uint64_t flip = are_callers ? 0 : UINT64_MAX;
	if (count > 1) {
		TRY(SORT_BY(g->lines, count, id, edges[id].count ^ flip));
		TRY(SORT_BY(g->lines, count, id, arc_weight(g->costs, edges[id]) ^ flip));
	}
	for (size_t i = 0; i < count; i++) {
		struct call edge = edges[g->lines[i].id];
		TRY(write_arc(g, edge, are_callers ? edge.caller : edge.callee));
	}
	return NULL;
}

static void write_primary_figures(const struct graph_page *g, uint32_t entry)
{
	const struct cost *cost = &g->costs->entries[entry];
	char tag[GPROF_TAG_SIZE];
	size_t length = gprof_page_tag(g->page, entry, tag);
	if (g->page->input->selection->quirks->cuts_long_index_field)
		length = MIN(length, INDEX_WIDTH);
	output_bytes(g->out, tag, length);
	output_spaces(g->out, 1 + INDEX_WIDTH - MIN(length, INDEX_WIDTH));
	output_fixed(g->out, 100 * (cost->shown_self + cost->shown_children) / g->total, 5, 1);
	write_times(g, cost->shown_self, cost->shown_children);
	if (cost->calls || cost->recursive_calls || entry >= g->graph->function_count)
		write_counts(g, cost->calls, cost->recursive_calls ? '+' : '\0',
			     cost->recursive_calls);
	else
		output_spaces(g->out, 2 * COUNT_WIDTH + 1);
}

static struct error *write_function(const struct graph_page *g, uint32_t function)
{
	if (!edge_lists_length(&g->graph->in, function)) {
		output_spaces(g->out, OTHER_NAME_COLUMN + g->shift);
		output_text(g->out, "<spontaneous>\n");
	}
	TRY(write_arcs(g, function, true));
	write_primary_figures(g, function);
	TRY(end_with_label(g, PRIMARY_GAP, function));
	return write_arcs(g, function, false);
}

static struct error *write_cycle(const struct graph_page *g, uint32_t entry)
{
	uint32_t number = costs_cycle_number(g->costs, entry);
	write_primary_figures(g, entry);
	output_format(g->out, " <cycle %u as a whole>%c[%u]\n", number, g->page->cycle_gap,
		      g->page->number[entry]);

	const struct cost *costs = g->costs->entries;
	size_t count = 0;
	MEMBERS_FOR_EACH(g->costs->components, g->costs->cycle_components[number - 1], member)
		g->lines[count++].id = member;
	TRY(SORT_BY(g->lines, count, id, ~(costs[id].calls + costs[id].recursive_calls)));
	TRY(SORT_BY(g->lines, count, id,
		    sort_key_falling(costs[id].shown_self + costs[id].shown_children)));

	for (size_t i = 0; i < count; i++) {
		const struct cost *member = &costs[g->lines[i].id];
		output_spaces(g->out, 12);
		write_times(g, member->shown_self, member->shown_children);
		write_counts(g, member->calls, member->recursive_calls ? '+' : '\0',
			     member->recursive_calls);
		TRY(end_with_label(g, 5, g->lines[i].id));
	}
	return NULL;
}

static void prefetch_far_ends(const struct graph_page *g, uint32_t function, bool want_text)
{
	const struct gprof_label *labels = g->page->labels;
	for (int side = 0; side < 2; side++) {
		EDGES_FOR_EACH(side ? &g->graph->out : &g->graph->in, function, edge) {
			uint32_t other = side ? edge->callee : edge->caller;
			memory_prefetch(want_text ? (const void *)labels[other].text
						  : &labels[other]);
			memory_prefetch(&g->costs->entries[other]);
		}
	}
}

// Each line of an entry is a chain of cache misses, so later entries start theirs a link at a time.
static void look_ahead(const struct graph_page *g, uint32_t position)
{
	enum { STAGES = 4, STRIDE = 2 };
	uint32_t ahead[STAGES];
	for (uint32_t i = 0; i < STAGES; i++) {
		uint32_t later = MIN(position + (i + 1) * STRIDE, g->page->entry_count - 1);
		ahead[i] = MIN(g->page->by_time[later].id, g->graph->opaque);
	}
	memory_prefetch(&g->graph->in.start[ahead[3]]);
	memory_prefetch(&g->graph->out.start[ahead[3]]);
	edge_lists_prefetch(&g->graph->in, ahead[2]);
	edge_lists_prefetch(&g->graph->out, ahead[2]);
	prefetch_far_ends(g, ahead[1], false);
	prefetch_far_ends(g, ahead[0], true);
	gprof_page_prefetch(g->page, ahead[2], ahead[0]);
}

static bool is_printed(const struct graph_page *g, uint32_t entry)
{
	const struct cost *cost = &g->costs->entries[entry];
	if (g->page->is_unlisted && g->page->is_unlisted[entry])
		return false;
	bool is_function = entry < g->graph->function_count && g->page->functions[entry].is_typed;
	return cost->is_shown && (is_function || !g->page->input->style.is_by_line) &&
	       (g->page->input->style.shows_unused || cost->calls || cost->recursive_calls ||
		cost->shown_self != 0 || cost->shown_children != 0);
}

static struct error *write_range(void *context)
{
	struct graph_page *g = context;
	const char *gap = g->page->input->style.is_traditional ? "\n" : "";
	for (uint32_t i = g->first; i < g->end && g->limit && !g->out->failure; i++) {
		uint32_t entry = g->page->by_time[i].id;
		look_ahead(g, i);
		if (!is_printed(g, entry))
			continue;
		g->limit--;
		TRY(entry < g->graph->function_count ? write_function(g, entry)
						     : write_cycle(g, entry));
		output_text(g->out, gap);
		output_text(g->out, "-----------------------------------------------\n");
		output_text(g->out, gap);
	}
	return NULL;
}

// One thread writes a batch while the other lays out the next in memory.
static struct error *write_in_batches(struct graph_page *g)
{
	enum { BATCH = PARALLEL_ITEMS / 2 };
	struct gprof_page *page = g->page;
	SCOPED(vector_deinit) held_text held = { 0 };
	struct output ahead = { .file.name = g->out->file.name, .held = &held };
	struct graph_page other = *g;
	other.out = &ahead;
	TRY(ARENA_NEW(&page->arena, other.lines, g->graph->function_count));
	// Labels that are made on first use would be made by both.
	for (uint32_t i = 0; i < g->graph->function_count; i++)
		if (!page->labels[i].text &&
		    (edge_lists_length(&g->graph->in, i) || edge_lists_length(&g->graph->out, i) ||
		     (page->number[i] && is_printed(g, i))))
			TRY(gprof_page_make_label(page, i));

	for (; g->first < page->entry_count && !g->out->failure; g->first = other.end) {
		g->end = other.first = g->first + MIN(BATCH, page->entry_count - g->first);
		other.end = other.first + MIN(BATCH, page->entry_count - other.first);
		TRY(parallel_both(other.end - g->first, (struct task){ write_range, g },
				  (struct task){ write_range, &other }));
		TRY(output_flush(&ahead));
		if (held.count)
			output_bytes(g->out, held.items, held.count);
		held.count = 0;
	}
	return NULL;
}

struct error *gprof_graph_write_entries(struct gprof_page *page, uint64_t limit)
{
	struct graph_page g = {
		.page = page,
		.out = page->out,
		.costs = page->costs,
		.graph = page->costs->graph,
		.rate = page->input->clock.rate,
		.total = page->costs->shown_total > 0 ? page->costs->shown_total : 1,
		.shift = page->input->style.is_traditional ? TRADITIONAL_SHIFT : 0,
		.end = page->entry_count,
		.limit = limit,
	};
	TRY(ARENA_NEW(&page->arena, g.lines, g.graph->function_count));
	bool may_split =
		limit >= page->entry_count && page->entry_count >= PARALLEL_ITEMS && !page->mangled;
	return may_split ? write_in_batches(&g) : write_range(&g);
}

static void write_headings(const struct gprof_page *page)
{
	const struct gprof_style *style = &page->input->style;
	if (!style->is_traditional)
		output_text(page->out, style->is_brief
					       ? "\t\t\tCall graph\n\n"
					       : "\t\t     Call graph (explanation follows)\n\n");
	gprof_page_granularity(page, page->costs->shown_total, "seconds");
	if (!(page->costs->shown_total > 0))
		output_text(page->out, " no time propagated\n\n");
	output_text(page->out,
		    style->is_traditional
			    ? "                                  called/total       parents \n"
			      "index  %time    self descendants  called+self    name    \tindex\n"
			      "                                  called/total       children\n\n"
			    : "index % time    self  children    called     name\n");
}

struct error *gprof_graph_write(struct gprof_page *page)
{
	const struct gprof_style *style = &page->input->style;
	gprof_sheet_begin_part(page->sheet);
	if (!style->is_brief && style->is_traditional)
		output_text(page->out, gprof_graph_notes);
	write_headings(page);
	TRY(gprof_graph_write_entries(page, UINT64_MAX));
	if (!style->is_brief && !style->is_traditional)
		output_text(page->out, gprof_graph_notes);
	return NULL;
}
