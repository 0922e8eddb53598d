// The table of functions, for spreadsheets. What is not known is an empty cell.
#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "report/report.h"

static void write_text(struct output *out, const char *text)
{
	if (!text || !*text)
		return;
	// A spreadsheet would run a cell that starts so as a formula.
	bool needs_guard = strchr("=+-@", *text) != NULL;
	bool needs_quotes = strpbrk(text, ",;\"") || *text == ' ';
	output_text(out, needs_quotes ? "\"" : "");
	output_text(out, needs_guard ? "'" : "");
	for (size_t length; *text; text += MAX(length, 1)) {
		length = text_printable_length(text);
		if (!length)
			output_escaped_byte(out, *text);
		else if (*text == '"')
			output_text(out, "\"\"");
		else
			output_bytes(out, text, length);
	}
	output_text(out, needs_quotes ? "\"" : "");
}

static void write_number(struct output *out, double value)
{
	char text[NUMBER_SIZE];
	output_char(out, ',');
	if (isfinite(value))
		output_bytes(out, text, number_trimmed(text, value));
}

static struct error *write_row(struct output *out, struct summary *summary, uint32_t id)
{
	const struct summary_row *row = &summary->rows.items[id];
	const char *name;
	struct source_line place;
	TRY(summary_name(summary, id, &name));
	TRY(summary_place(summary, id, &place));

	const char *texts[] = { name, row->function->symbol, summary_module(summary, id),
				place.relative };
	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		output_text(out, i ? "," : "");
		write_text(out, texts[i]);
	}
	write_number(out, place.file ? (double)place.line : NAN);
	write_number(out, summary_seconds(summary, row->self));
	write_number(out, summary_seconds(summary, row->total));
	write_number(out, row->samples);
	output_char(out, ',');
	if (row->has_calls)
		output_unsigned(out, row->calls, 0);
	write_number(out, summary_share(summary, row->self));
	write_number(out, summary_margin(summary, row->samples));
	write_number(out, summary_share(summary, row->total));
	output_char(out, '\n');
	return NULL;
}

struct error *csv_report_write(struct output *out, const struct report *report)
{
	output_text(out,
		    "name,symbol,module,file,line,self_seconds,total_seconds,self_samples,calls,"
		    "self_share,self_share_error,total_share\n");
	for (uint32_t i = 0; i < report_row_count(report); i++)
		TRY(write_row(out, report->summary, report->order[i]));
	return NULL;
}
