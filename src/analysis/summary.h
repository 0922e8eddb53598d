// A profile reduced to what every presentation shows: a row for each function, and the arcs
// between them. A time or sample count that is not known is NAN.
#ifndef ARCPROF_ANALYSIS_SUMMARY_H
#define ARCPROF_ANALYSIS_SUMMARY_H

#include "object/debug_info.h"
#include "resolve/attribution.h"

/** Times are in the summary's unit. */
struct summary_row {
	const struct function *function;
	const char *name; // NULL until `summary_name` is asked.
	double self, total;
	double samples;
	uint64_t calls;
	uint32_t cycle; // From 1, or 0.
	bool has_calls;
	bool is_focused;
};

struct summary_arc {
	uint32_t caller, callee; // Rows.
	uint64_t count;		 // Calls, or samples if the summary's arcs are sampled.
	double time;
};

enum summary_order { ORDER_SELF, ORDER_TOTAL, ORDER_CALLS, ORDER_NAME };

/** All zero is empty. Borrows the object and the function table that it was made from. */
struct summary {
	struct arena arena;
	struct object *object; // Or NULL.
	const struct function_table *table;
	VECTOR(struct summary_row) rows;
	VECTOR(struct summary_arc) arcs;

	const char *unit; // "seconds", or the event that was counted.
	double total;	  // Of the rows' self times.
	double samples;
	double whole_total; // Before any filter.
	double period;	    // What one sample stands for, on average.
	uint64_t calls;
	bool arcs_are_sampled;
	bool omits_libraries; // The sampler saw only the executable.
	bool is_filtered;
};

void summary_deinit(struct summary *summary);

bool summary_counts_seconds(const struct summary *summary);

/** @p time itself, or NAN if the summary's unit is not seconds. */
double summary_seconds(const struct summary *summary, double time);

/** The row's name, demangled on first use. */
struct error *summary_name(struct summary *summary, uint32_t row, const char **out);

/** Where the row's function is defined. */
struct error *summary_place(struct summary *summary, uint32_t row, struct source_line *out);

/** The base name of the row's executable or library, or NULL if that is not known. */
const char *summary_module(const struct summary *summary, uint32_t row);

/** All the rows' numbers, in @p order. The summary owns the result. */
struct error *summary_sort(struct summary *summary, enum summary_order order, const uint32_t **out);

/** What share of the total @p time is, from 0 to 1. */
double summary_share(const struct summary *summary, double time);

/** Half the width of the 95% confidence interval for a share that @p samples make up. */
double summary_margin(const struct summary *summary, double samples);

#endif
