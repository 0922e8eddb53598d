// `arcprof gprof`
#include <inttypes.h>
#include <math.h>

#include "analysis/drift.h"
#include "analysis/fold.h"
#include "cli/gprof_inputs.h"
#include "resolve/diagnose.h"
#include "resolve/gprof_attribution.h"
#include "resolve/match.h"
#include "resolve/summable.h"

/** The profile as one set of quirks sees it. */
struct view {
	struct function_table table;
	struct attribution attribution;
};

struct job {
	struct gprof_settings settings;
	struct warnings *warnings;
	struct output out;
	struct gprof_inputs inputs;
	unsigned outputs;
	struct view truth;
	struct view quirky;
	struct view *shown;
	struct match match;
	struct selection selection;
};

static void view_deinit(struct view *view)
{
	attribution_deinit(&view->attribution);
	function_table_deinit(&view->table);
}

static void job_deinit(struct job *job)
{
	selection_deinit(&job->selection);
	match_deinit(&job->match);
	view_deinit(&job->quirky);
	view_deinit(&job->truth);
	gprof_inputs_deinit(&job->inputs);
	output_deinit(&job->out);
	gprof_settings_deinit(&job->settings);
}

static struct error *choose_outputs(struct job *job)
{
	const struct gprof_inputs *inputs = &job->inputs;
	unsigned possible = (inputs->profile.histograms.count ? OUTPUT_FLAT : 0U) |
			    (inputs->holds_arcs ? OUTPUT_GRAPH : 0U);
	job->outputs =
		job->settings.wanted ? job->settings.wanted : possible & ~job->settings.mentioned;
	if (job->outputs & ~possible & OUTPUT_FLAT)
		return error_new(
			"%s is missing its histogram, so there is no flat profile; leave out -p",
			inputs->name);
	if (job->outputs & ~possible & OUTPUT_GRAPH)
		return error_new("%s is missing call-graph data; pass -pg when compiling, not only "
				 "when linking",
				 inputs->name);
	return NULL;
}

static struct error *find_functions(struct job *job)
{
	const struct quirks *quirks = job->settings.symbols.quirks;
	struct gprof_inputs *inputs = &job->inputs;
	struct symbol_rules true_rules = job->settings.symbols;
	true_rules.quirks = &quirks_none;
	TRY(function_table_build(inputs->object, &true_rules, &job->truth.table));
	job->shown = quirks->gprof_symbols ? &job->quirky : &job->truth;
	if (job->shown != &job->truth)
		TRY(function_table_build(inputs->object, &job->settings.symbols,
					 &job->quirky.table));

	TRY(match_judge(&inputs->profile, inputs->object, &job->truth.table, &job->match));
	if (!quirks->ignores_load_bias)
		match_remove_bias(&job->match, &inputs->profile);
	TRY(summable_check(&inputs->profile, quirks));
	TRY(match_warn(&job->match, &inputs->profile, inputs->object, job->warnings));
	return diagnose_losses(&(struct diagnosis){ &inputs->profile, inputs->name, inputs->object,
						    job->warnings });
}

static struct error *select_functions(struct job *job)
{
	struct selection_input input = { job->inputs.object, &job->shown->table,
					 &job->settings.symbols, job->settings.selectors.items,
					 job->settings.selectors.count };
	return selection_build(&input, job->warnings, &job->selection);
}

static struct error *attribute(struct job *job, struct view *view, const struct quirks *quirks)
{
	SCOPED(arena_deinit) struct arena scratch = { 0 };
	bool *keeps_time = NULL;
	if (quirks->flat_filter_drops_time) {
		TRY(ARENA_NEW(&scratch, keeps_time, view->table.count));
		for (uint32_t i = 0; i < view->table.count; i++)
			keeps_time[i] = filter_passes(&job->selection.filters[FILTER_FLAT], i);
	}
	struct attribution_input input = { &job->inputs.profile, job->inputs.object, &view->table,
					   quirks, keeps_time };
	return attribution_build(&input, &view->attribution);
}

static struct error *warn_of_drift(struct job *job)
{
	static const double tolerated_share = 0.01;
	match_remove_bias(&job->match, &job->inputs.profile);
	TRY(attribute(job, &job->truth, &quirks_none));
	const struct filter *rows =
		job->outputs & OUTPUT_GRAPH ? NULL : &job->selection.filters[FILTER_FLAT];
	struct drift drift = drift_measure(
		(struct drift_side){ &job->quirky.table, &job->quirky.attribution },
		(struct drift_side){ &job->truth.table, &job->truth.attribution }, rows);
	view_deinit(&job->truth);
	if (drift.time_share <= tolerated_share && !drift.calls)
		return NULL;
	return warnings_add(job->warnings,
			    "GNU gprof's known errors, which this output keeps, misplace %.1f%% of "
			    "the time and %" PRIu64
			    " call%s; add --corrected for the right numbers",
			    100 * drift.time_share, drift.calls, drift.calls == 1 ? "" : "s");
}

static struct error *attribute_shown(struct job *job)
{
	const struct quirks *quirks = job->settings.symbols.quirks;
	struct view *view = job->shown;
	if (quirks->lists_pieces_apart) {
		TRY(select_functions(job));
		return attribute(job, view, quirks);
	}
	// Folding decides what the functions are called, so it must come before selecting by name.
	TRY(attribute(job, view, quirks));
	TRY(fold_pieces(&job->inputs.profile, job->inputs.object, &view->table,
			&view->attribution));
	return select_functions(job);
}

static struct error *write_sum(struct job *job)
{
	struct profile *profile = &job->inputs.profile;
	struct metric *arcs = &profile->metrics[profile_arc_kind(profile)];
	// The sum keeps every address as it was recorded, less only the arcs that were filtered
	// out.
	if (selection_filters_calls(&job->selection)) {
		uint32_t kept = 0;
		for (uint32_t i = 0; i < arcs->records.count; i++)
			if (job->shown->attribution.calls[i].callee != NONE)
				arcs->records.items[kept++] = arcs->records.items[i];
		arcs->records.count = kept;
	}
	return gprof_inputs_write_sum(&job->settings, &job->inputs);
}

static struct gprof_clock read_clock(const struct job *job)
{
	struct gprof_clock clock = { .rate = 1, .total = job->shown->attribution.total_ticks };
	if (!job->inputs.profile.histograms.count)
		return clock;
	const struct histogram *first = &job->inputs.profile.histograms.items[0];
	clock.rate = first->shape.rate;
	memcpy(clock.unit, first->shape.unit, sizeof(clock.unit));
	clock.abbreviation = first->shape.abbreviation;
	double bytes = job->settings.symbols.quirks->rounds_granularity_down
			       ? 2 * trunc(gprof_bin_width(first))
			       : round(histogram_bin_width(first));
	clock.bin_bytes = (uint64_t)fmin(bytes, 0x1p63);
	return clock;
}

static struct error *write_report(struct job *job)
{
	struct attribution *attribution = &job->shown->attribution;
	struct gprof_input input = { .selection = &job->selection,
				     .clock = read_clock(job),
				     .style = job->settings.style };
	// The profile is the largest thing in memory, and nothing below needs it.
	profile_deinit(&job->inputs.profile);
	// The layout has no place for a call out of the program.
	for (uint32_t i = 0; i < attribution->call_count; i++)
		if (attribution->calls[i].callee == function_table_unknown(&job->shown->table))
			attribution->calls[i].callee = NONE;

	SCOPED(graph_deinit) struct graph graph = { 0 };
	SCOPED(components_deinit) struct components components = { 0 };
	SCOPED(costs_deinit) struct costs costs = { 0 };
	TRY(graph_build(&job->shown->table, attribution->calls, attribution->call_count, &graph));
	TRY(components_find(&graph, &components));
	TRY(costs_propagate(&graph, &components, attribution->ticks, &job->selection, &costs));
	attribution_deinit(attribution);

	input.costs = &costs;
	struct gprof_parts parts = { .flat = job->outputs & OUTPUT_FLAT,
				     .graph = job->outputs & OUTPUT_GRAPH,
				     .follow_other_output = job->outputs & OUTPUT_FILE_INFO };
	return gprof_write(&job->out, &input, parts);
}

static struct error *analyse(struct job *job)
{
	TRY(gprof_inputs_load(&job->settings, &job->out, job->warnings, &job->inputs));
	TRY(find_functions(job));
	TRY(choose_outputs(job));
	bool prints_report = job->outputs & (OUTPUT_FLAT | OUTPUT_GRAPH);
	if (prints_report && job->inputs.profile.metrics[METRIC_BLOCKS].records.count)
		TRY(warnings_add(job->warnings, "ignoring the basic-block counts in %s",
				 job->inputs.name));

	TRY(attribute_shown(job));
	struct attribution *attribution = &job->shown->attribution;
	if (prints_report && job->shown != &job->truth)
		TRY(warn_of_drift(job));
	TRY(selection_filter_calls(&job->selection, attribution->calls, attribution->call_count));
	if (job->outputs & OUTPUT_SUM)
		TRY(write_sum(job));
	return prints_report ? write_report(job) : NULL;
}

struct error *gprof_run(struct invocation *invocation)
{
	SCOPED(job_deinit) struct job job = { .warnings = &invocation->warnings };
	TRY(gprof_settings_parse(invocation, &job.settings));
	if (invocation->is_done)
		return NULL;
	TRY(output_init(&job.out, NULL));
	struct error *err = analyse(&job);
	// What -i wrote about the files before a bad one is still wanted.
	struct error *write_err = output_commit(&job.out);
	if (!err)
		return write_err;
	error_destroy(write_err);
	return err;
}
