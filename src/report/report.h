// The table of presentations for `arcprof report`.
#ifndef ARCPROF_REPORT_REPORT_H
#define ARCPROF_REPORT_REPORT_H

#include "analysis/summary.h"
#include "base/output.h"

/** What the reader's screen can show. */
struct screen {
	size_t columns; // 0 for no limit.
	size_t lines;	// 0 when the output is not a terminal.
	bool has_colour;
	bool has_unicode;
};

struct report {
	struct summary *summary;
	const uint32_t *order; // All the rows, sorted.
	uint32_t top;	       // How many of them to show; NONE for the presentation's own choice.
	const char *title;
	bool is_mismatched;
	const struct warnings *warnings;
	struct screen screen;
};

struct presentation {
	const char *name;
	const char *extension;
	struct error *(*write)(struct output *out, const struct report *report);
};

/** Each returns NULL if there is none. */
const struct presentation *presentation_for_path(const char *path);
const struct presentation *presentation_at(size_t index);

static inline uint32_t report_row_count(const struct report *report)
{
	return MIN(report->top, report->summary->rows.count);
}

struct error *text_report_write(struct output *out, const struct report *report);
struct error *json_report_write(struct output *out, const struct report *report);
struct error *csv_report_write(struct output *out, const struct report *report);

#endif
