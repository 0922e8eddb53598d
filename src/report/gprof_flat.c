// gprof's flat profile.
#include <stdio.h>

#include "report/gprof_page.h"

struct call_unit {
	char prefix;
	double multiplier;
};

// The times that a row's calls divide.
static const struct cost *cost_of_calls(const struct gprof_page *page, uint32_t id)
{
	const struct costs *whole = page->input->whole_functions;
	return whole ? &whole->entries[page->input->selection->table->places[id].function]
		     : &page->costs->entries[id];
}

static struct call_unit choose_call_unit(const struct gprof_page *page)
{
	static const struct call_unit units[] = {
		{ 'T', 1e-12 }, { 'G', 1e-9 }, { 'M', 1e-6 }, { 'K', 1e-3 },
		{ ' ', 1 },	{ 'm', 1e3 },  { 'u', 1e6 },  { 'n', 1e9 },
		{ 'p', 1e12 },	{ 'f', 1e15 }, { 'a', 1e18 },
	};
	if (page->input->style.is_traditional)
		return (struct call_unit){ 'm', 1e3 };

	double slowest = 0;
	for (uint32_t i = 0; i < page->costs->graph->function_count; i++) {
		if (!page->costs->entries[i].calls)
			continue;
		const struct cost *cost = cost_of_calls(page, i);
		slowest = MAX(slowest, (cost->self + cost->children) / (double)cost->calls);
	}
	slowest /= page->input->clock.rate;
	size_t i = 0;
	while (slowest > 0 && i + 1 < COUNT_OF(units) && units[i].multiplier * slowest < 1)
		i++;
	return units[i];
}

static void write_headings(const struct gprof_page *page, struct call_unit unit)
{
	const struct gprof_clock *clock = &page->input->clock;
	if (page->input->style.is_traditional)
		gprof_page_granularity(page, clock->total, clock->unit);
	else
		output_format(page->out, "Flat profile:\n\nEach sample counts as %g %s.\n",
			      1 / clock->rate, clock->unit);
	if (!(clock->total > 0))
		output_text(page->out, " no time accumulated\n\n");

	char per_call[sizeof("ms/call")];
	snprintf(per_call, sizeof(per_call), "%c%c/call", unit.prefix, clock->abbreviation);
	output_text(page->out, "  %   cumulative   self              self     total           \n");
	output_format(page->out, " time %9.9s  %8.8s    calls %8s %8s  name    \n", clock->unit,
		      clock->unit, per_call, per_call);
}

static struct error *write_row(struct gprof_page *page, uint32_t id, double cumulative,
			       struct call_unit unit)
{
	const struct gprof_clock *clock = &page->input->clock;
	const struct cost *cost = &page->costs->entries[id];
	bool is_traditional = page->input->style.is_traditional;
	struct output *out = page->out;

	double percent = 100 * cost->self / (clock->total > 0 ? clock->total : 1);
	output_fixed(out, percent, is_traditional ? 5 : 6, is_traditional ? 1 : 2);
	gprof_column(out, cumulative / clock->rate, is_traditional ? 10 : 9);
	gprof_column(out, cost->self / clock->rate, 8);
	if (cost->calls) {
		cost = cost_of_calls(page, id);
		double calls = (double)cost->calls;
		output_char(out, ' ');
		output_unsigned(out, cost->calls, 8);
		gprof_column(out, unit.multiplier * cost->self / clock->rate / calls, 8);
		gprof_column(out,
			     unit.multiplier * (cost->self + cost->children) / clock->rate / calls,
			     8);
	} else {
		output_spaces(out, 27);
	}

	struct gprof_label label;
	TRY(gprof_page_label(page, id, &label));
	output_text(out, "  ");
	output_bytes(out, label.text,
		     is_traditional && page->input->has_graph ? label.length : label.name_length);
	output_char(out, '\n');
	return NULL;
}

struct error *gprof_flat_write(struct gprof_page *page)
{
	const struct gprof_style *style = &page->input->style;
	const struct cost *costs = page->costs->entries;
	const struct filter *filter = &page->input->selection->filters[FILTER_FLAT];
	SCOPED(arena_deinit) struct arena scratch = { 0 };
	struct keyed *rows;
	TRY(ARENA_NEW(&scratch, rows, page->listed_count));
	size_t count = 0;
	for (uint32_t i = 0; i < page->listed_count; i++) {
		uint32_t id = page->by_name[i].id;
		if (filter_passes(filter, id) &&
		    (style->shows_unused || costs[id].calls || costs[id].self != 0))
			rows[count++].id = id;
	}
	TRY(SORT_BY(rows, count, id, ~costs[id].calls));
	TRY(SORT_BY(rows, count, id, sort_key_falling(costs[id].self)));

	gprof_sheet_begin_part(page->sheet);
	if (!style->is_brief && style->is_traditional)
		output_text(page->out, gprof_flat_notes);
	struct call_unit unit = choose_call_unit(page);
	write_headings(page, unit);
	double cumulative = 0;
	for (size_t i = 0; i < count; i++) {
		gprof_page_prefetch(page, rows[MIN(i + GRAPH_LOOK_AHEAD, count - 1)].id,
				    rows[MIN(i + GRAPH_LOOK_AHEAD / 2, count - 1)].id);
		cumulative += costs[rows[i].id].self;
		TRY(write_row(page, rows[i].id, cumulative, unit));
	}
	if (!style->is_brief && !style->is_traditional)
		output_text(page->out, gprof_flat_notes);
	return NULL;
}
