// The call graph for Graphviz, cut down to what a picture can hold.
#include <math.h>

#include "base/sort.h"
#include "report/shorten.h"
#include "report/text_style.h"

enum { USUAL_NODES = 60, EDGES_PER_NODE = 3, NAME_COLUMNS = 48 };

static const double least_node_share = 0.005;

struct picture {
	struct page page;
	bool *is_shown; // By row.
	uint32_t count;
	double self; // Of those.
};

static void picture_deinit(struct picture *picture)
{
	page_deinit(&picture->page);
}

// Graphviz reads HTML entities even in a plain label.
static void write_text(struct output *out, const char *text)
{
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			output_char(out, '\\');
		if (*text == '&')
			output_text(out, "&amp;");
		else
			output_char(out, *text);
	}
}

static double weight_of(const struct summary_row *row)
{
	return isnan(row->total) ? row->self : row->total;
}

static struct error *choose_rows(struct picture *p, uint32_t top)
{
	struct summary *summary = p->page.summary;
	bool has_time = summary->total > 0;
	const uint32_t *order;
	TRY(ARENA_NEW(&p->page.arena, p->is_shown, summary->rows.count));
	TRY(summary_sort(summary, has_time ? ORDER_TOTAL : ORDER_CALLS, &order));
	for (; p->count < MIN(top == NONE ? USUAL_NODES : top, summary->rows.count); p->count++) {
		const struct summary_row *row = &summary->rows.items[order[p->count]];
		if (top == NONE && has_time &&
		    summary_share(summary, weight_of(row)) < least_node_share)
			break;
		p->is_shown[order[p->count]] = true;
		p->self += row->self;
	}
	return NULL;
}

static struct error *write_node(struct page *page, uint32_t id)
{
	const struct summary *summary = page->summary;
	const struct summary_row *row = &summary->rows.items[id];
	struct output *out = page->out;
	const char *name;
	TRY(page_label(page, id, &name));
	TRY(shorten_name(&page->arena, name, NAME_COLUMNS, &name));
	output_format(out, "  n%u [label=\"", id);
	write_text(out, name);
	if (summary->total > 0)
		output_format(out, "\\n%s self (%s)",
			      cell_percent(summary_share(summary, row->self)).text,
			      cell_time(page, row->self, summary->total).text);
	if (summary->total > 0 && !isnan(row->total))
		output_format(out, "\\n%s total",
			      cell_percent(summary_share(summary, row->total)).text);
	if (row->has_calls)
		output_format(out, "\\n%s call%s", cell_count(row->calls).text,
			      row->calls == 1 ? "" : "s");
	double heat = summary->total > 0 ? sqrt(summary_share(summary, row->self)) : 0;
	output_format(out, "\", fontsize=%.0f, fillcolor=\"0.05 %.2f 0.99\"%s];\n", 10 + 12 * heat,
		      0.03 + 0.6 * heat,
		      row->is_inlined ? ", style=\"filled,rounded,dashed\"" : "");
	return NULL;
}

static void write_edge(struct page *page, const struct summary_arc *arc)
{
	const struct summary *summary = page->summary;
	double share = summary_share(summary, arc->time);
	output_format(page->out, "  n%u -> n%u [label=\"", arc->caller, arc->callee);
	if (!isnan(share))
		output_format(page->out, " %s\\n", cell_percent(share).text);
	if (arc->has_count && !summary->arcs_are_sampled)
		output_format(page->out, " %s\u00d7", cell_count(arc->count).text);
	output_format(page->out, "\", penwidth=%.1f%s];\n", 1 + (share > 0 ? 5 * share : 0),
		      arc->is_static ? ", style=dotted" : "");
}

// The heaviest edges, and for every function the heaviest that leads to it.
static struct error *write_edges(struct picture *p)
{
	const struct summary *summary = p->page.summary;
	const struct summary_arc *arcs = summary->arcs.items;
	struct keyed *sorted;
	bool *is_reached;
	uint32_t count = 0;
	TRY(ARENA_NEW(&p->page.arena, sorted, summary->arcs.count));
	TRY(ARENA_NEW(&p->page.arena, is_reached, summary->rows.count));
	for (uint32_t i = 0; i < summary->arcs.count; i++)
		if (p->is_shown[arcs[i].caller] && p->is_shown[arcs[i].callee])
			sorted[count++] =
				(struct keyed){ (uint64_t)arcs[i].caller << 32 | arcs[i].callee,
						i };
	TRY(sort_by_key(sorted, count));
	TRY(SORT_BY(sorted, count, id, ~arcs[id].count));
	TRY(SORT_BY(sorted, count, id, sort_key_falling(isnan(arcs[id].time) ? 0 : arcs[id].time)));
	for (uint32_t i = 0; i < count; i++) {
		const struct summary_arc *arc = &arcs[sorted[i].id];
		if (i / EDGES_PER_NODE < p->count || !is_reached[arc->callee])
			write_edge(&p->page, arc);
		is_reached[arc->callee] |= arc->caller != arc->callee;
	}
	return NULL;
}

struct error *dot_report_write(struct output *out, const struct report *report)
{
	struct summary *summary = report->summary;
	SCOPED(picture_deinit) struct picture p = { .page = { .out = out, .summary = summary } };
	const char *title;
	TRY(choose_rows(&p, report->top));
	TRY(shorten_name(&p.page.arena, report->title, NAME_COLUMNS, &title));
	output_text(out, "digraph profile {\n  graph [fontname=Helvetica, labelloc=t, "
			 "nodesep=0.25, ranksep=0.35, label=\"");
	write_text(out, title);
	if (summary->total > 0)
		output_format(out, ": %s", cell_time(&p.page, summary->total, summary->total).text);
	output_format(out, "\\n%s of %s functions", cell_count(p.count).text,
		      cell_count(summary->rows.count).text);
	if (summary->total > 0)
		output_format(out, ", with %s of the self time; totals are %s",
			      cell_percent(summary_share(summary, p.self)).text,
			      summary->is_measured ? "measured" : "estimated");
	output_text(out, "\"];\n  node [fontname=Helvetica, shape=box, style=\"filled,rounded\", "
			 "color=gray50];\n"
			 "  edge [fontname=Helvetica, fontsize=9, color=gray45];\n");
	for (uint32_t i = 0; i < summary->rows.count; i++)
		if (p.is_shown[i])
			TRY(write_node(&p.page, i));
	TRY(write_edges(&p));
	output_text(out, "}\n");
	return NULL;
}
