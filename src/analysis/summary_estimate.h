// Summarises a profile of histograms and arcs, whose inclusive times have to be estimated.
#ifndef ARCPROF_ANALYSIS_SUMMARY_ESTIMATE_H
#define ARCPROF_ANALYSIS_SUMMARY_ESTIMATE_H

#include "analysis/name_filter.h"
#include "analysis/summary.h"

struct summary_options {
	struct name_filter focus;
	struct name_filter ignore;
	bool keep_pieces_apart;
};

/** Folding changes @p table. @p object is NULL for a table of bare addresses. */
struct error *summary_estimate(const struct profile *profile, struct object *object,
			       struct function_table *table, struct summary_options *options,
			       struct summary *out);

#endif
