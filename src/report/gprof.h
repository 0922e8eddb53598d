// GNU gprof's layouts: the flat profile, the call graph and its index.
#ifndef ARCPROF_REPORT_GPROF_H
#define ARCPROF_REPORT_GPROF_H

#include "analysis/costs.h"
#include "base/output.h"
#include "object/demangle.h"

struct gprof_style {
	bool is_brief;
	bool is_traditional;
	bool shows_unused;
	size_t index_width;
	enum demangle_style demangle;
};

/** What the layouts need to know of the histograms. */
struct gprof_clock {
	double rate;
	char unit[HISTOGRAM_UNIT_SIZE + 1];
	char abbreviation;
	uint64_t bin_bytes;
	double total; // In samples.
};

struct gprof_input {
	const struct costs *costs;
	const struct selection *selection; // Also gives the functions, their object and the quirks.
	struct gprof_clock clock;
	struct gprof_style style;
};

struct gprof_parts {
	bool flat, graph;
	bool follow_other_output;
};

struct error *gprof_write(struct output *out, const struct gprof_input *input,
			  struct gprof_parts parts);

#endif
