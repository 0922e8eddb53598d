#include "analysis/summary_estimate.h"

#include <math.h>

#include "analysis/estimate.h"
#include "analysis/fold.h"
#include "resolve/names.h"

struct work {
	struct summary *summary;
	struct arena scratch;
	struct attribution attribution;
	struct graph graph;
	struct components components;
	struct estimate estimate;
	double rate; // NAN without a histogram, which makes every time unknown.
	double samples;
	bool knows_inclusive;
	uint32_t *row_of; // By function.
};

static void work_deinit(struct work *work)
{
	estimate_deinit(&work->estimate);
	components_deinit(&work->components);
	graph_deinit(&work->graph);
	attribution_deinit(&work->attribution);
	arena_deinit(&work->scratch);
}

static bool took_part(const struct work *work, uint32_t function)
{
	return work->attribution.samples[function] > 0 ||
	       edge_lists_length(&work->graph.in, function) ||
	       edge_lists_length(&work->graph.out, function);
}

static struct error *apply_filter(struct work *work, struct name_filter *filter, const bool **out)
{
	if (!filter->patterns.count)
		return NULL;
	bool *marks;
	TRY(ARENA_NEW(&work->scratch, marks, work->graph.function_count));
	for (uint32_t i = 0; i < work->graph.function_count; i++) {
		const struct function *function = &work->summary->table->functions[i];
		const char *name;
		if (!took_part(work, i))
			continue;
		TRY(names_of_function(&work->scratch, work->summary->object, function, &name));
		marks[i] = name_filter_matches(filter, name, function->symbol);
	}
	*out = marks;
	work->summary->is_filtered = true;
	return NULL;
}

static void describe(const struct profile *profile, struct work *work)
{
	struct summary *summary = work->summary;
	bool has_histogram = profile->histograms.count > 0;
	work->rate = has_histogram ? (double)work->attribution.rate : NAN;
	work->knows_inclusive = summary->object && work->graph.edge_count;
	summary->unit = has_histogram ? profile->histograms.items[0].shape.unit : "seconds";
	summary->arcs_are_sampled = profile_arc_kind(profile) == METRIC_SAMPLED_ARCS;
	summary->omits_libraries = has_histogram && profile->histograms.items[0].spans_program &&
				   summary->object && object_has(summary->object, TRAIT_HOSTED);
	summary->whole_total = work->attribution.total_ticks / work->rate;
	work->samples = has_histogram ? (double)profile_histogram_samples(profile) : NAN;
	summary->period = work->samples > 0 ? summary->whole_total / work->samples : 1 / work->rate;
}

static struct summary_row row_for(const struct work *work, uint32_t function)
{
	const struct graph *graph = &work->graph;
	const bool *focused = work->estimate.input.focused;
	double kept = isnan(work->rate) ? NAN : estimate_kept_share(&work->estimate, function);
	// Without an arc to it a function was still entered, from code that counts no calls.
	bool has_calls =
		edge_lists_length(&graph->in, function) && !work->summary->arcs_are_sampled;
	return (struct summary_row){
		.function = &work->summary->table->functions[function],
		.self = work->attribution.ticks[function] * kept / work->rate,
		.total = work->knows_inclusive ? work->estimate.inclusive[function] / work->rate
					       : NAN,
		.samples = work->attribution.samples[function] * kept,
		.calls = has_calls ? graph->calls[function] + graph->recursive_calls[function] : 0,
		.cycle = components_cycle_of(&work->components, function),
		.has_calls = has_calls,
		.is_focused = focused && focused[function],
	};
}

static struct error *add_rows(struct work *work)
{
	struct summary *summary = work->summary;
	TRY(ARENA_NEW(&work->scratch, work->row_of, work->graph.function_count));
	TRY(VECTOR_RESERVE(&summary->rows, work->graph.function_count));
	for (uint32_t i = 0; i < work->graph.function_count; i++) {
		if (!took_part(work, i) ||
		    (summary->is_filtered && !estimate_keeps_function(&work->estimate, i)))
			continue;
		struct summary_row row = row_for(work, i);
		work->row_of[i] = summary->rows.count;
		TRY(VECTOR_PUSH(&summary->rows, row));
		summary->total += row.self;
		summary->samples += row.samples;
		summary->calls += row.calls;
	}
	// The whole is exact, where a sum of shares is only close.
	if (!summary->is_filtered || isnan(work->rate)) {
		summary->total = summary->whole_total;
		summary->samples = work->samples;
	}
	return NULL;
}

static struct error *add_arcs(struct work *work)
{
	struct summary *summary = work->summary;
	TRY(VECTOR_RESERVE(&summary->arcs, work->graph.edge_count));
	for (uint32_t i = 0; i < work->graph.edge_count; i++) {
		struct call edge = work->graph.out.edges[i];
		if (summary->is_filtered && !estimate_keeps_edge(&work->estimate, edge))
			continue;
		double ticks;
		bool has_time =
			estimate_edge_time(&work->estimate, edge, &ticks) && work->knows_inclusive;
		TRY(VECTOR_PUSH(&summary->arcs,
				(struct summary_arc){ work->row_of[edge.caller],
						      work->row_of[edge.callee], edge.count,
						      has_time ? ticks / work->rate : NAN }));
	}
	return NULL;
}

struct error *summary_estimate(const struct profile *profile, struct object *object,
			       struct function_table *table, struct summary_options *options,
			       struct summary *out)
{
	SCOPED(work_deinit) struct work work = { .summary = out };
	out->object = object;
	out->table = table;
	struct attribution_input source = { profile, object, table, &quirks_none, NULL };
	TRY(attribution_build(&source, &work.attribution));
	if (!options->keep_pieces_apart)
		TRY(fold_pieces(profile, object, table, &work.attribution));
	TRY(graph_build(table, work.attribution.calls, work.attribution.call_count, &work.graph));
	TRY(components_find(&work.graph, &work.components));
	describe(profile, &work);

	struct estimate_input input = { .graph = &work.graph,
					.components = &work.components,
					.self = work.attribution.ticks };
	TRY(apply_filter(&work, &options->focus, &input.focused));
	TRY(apply_filter(&work, &options->ignore, &input.ignored));
	TRY(estimate_build(&input, &work.estimate));
	TRY(add_rows(&work));
	return add_arcs(&work);
}
