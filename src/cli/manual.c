#include "cli/manual.h"

#include "cli/help.h"

static void write_roff(struct output *out, const char *text)
{
	for (const char *c = text; *c; c++) {
		if ((c == text || c[-1] == '\n') && *c == '.')
			output_text(out, "\\&");
		if (*c == '-' || *c == '\\' || *c == '\'')
			output_text(out, *c == '-' ? "\\-" : *c == '\\' ? "\\e" : "\\(aq");
		else
			output_char(out, *c);
	}
}

static void write_item(struct output *out, const char *term, const char *meaning)
{
	output_text(out, ".TP\n\\fB");
	write_roff(out, term + strspn(term, " "));
	output_text(out, "\\fR\n");
	write_roff(out, meaning);
	output_char(out, '\n');
}

static void write_head(struct output *out, const char *name, const char *summary,
		       const char *operands)
{
	const char *dash = *name ? "\\-" : "";
	output_format(out, ".TH arcprof%s%s 1 \"\" \"arcprof " ARCPROF_VERSION "\"\n", dash, name);
	output_format(out, ".SH NAME\narcprof%s%s \\- ", dash, name);
	write_roff(out, summary);
	output_format(out, "\n.SH SYNOPSIS\n.B arcprof %s\n%s[OPTION...] ", name,
		      *name ? "" : "COMMAND ");
	write_roff(out, operands);
	output_char(out, '\n');
}

static void write_examples(struct output *out, const char *examples)
{
	output_text(out, ".SH EXAMPLES\n.nf\n");
	write_roff(out, examples);
	output_text(out, ".fi\n");
}

static void write_overview(struct output *out, struct command_list commands)
{
	static const char *const statuses[][2] = {
		{ "0", "Done, perhaps with warnings." },
		{ "1", "Bad input, or failed I/O." },
		{ "2", "Wrong usage." },
		{ "3", "diff found a regression." },
	};
	static const char *const variables[][2] = {
		{ "NO_COLOR", "If set, text has no colour." },
		{ "COLUMNS", "The width of text." },
		{ "DEBUGINFOD_URLS", "Servers to ask for debug files." },
	};
	write_head(out, "", "show where a native program's time and calls went", "[ARGUMENT...]");
	output_text(out, ".SH COMMANDS\n");
	for (size_t i = 0; i < commands.count; i++)
		write_item(out, commands.items[i]->name, commands.items[i]->summary);
	output_text(out, ".SH EXIT STATUS\n");
	for (size_t i = 0; i < COUNT_OF(statuses); i++)
		write_item(out, statuses[i][0], statuses[i][1]);
	output_text(
		out,
		".PP\nrecord ends as its program did. A command that stands in for another tool "
		"keeps the statuses of that.\n.SH ENVIRONMENT\n");
	for (size_t i = 0; i < COUNT_OF(variables); i++)
		write_item(out, variables[i][0], variables[i][1]);
	write_examples(out, help_overview_examples);
	output_text(out, ".SH SEE ALSO\n");
	for (size_t i = 0; i < commands.count; i++)
		output_format(out, ".BR arcprof\\-%s (1)%s\n", commands.items[i]->name,
			      i + 1 < commands.count ? "," : "");
}

void manual_write_page(struct output *out, struct command_list commands,
		       const struct command *command)
{
	if (!command) {
		write_overview(out, commands);
		return;
	}
	write_head(out, command->name, command->summary, command->operands);
	output_text(out, ".SH DESCRIPTION\n");
	write_roff(out, command->description);
	output_text(out, ".SH OPTIONS\n");
	const struct option_spec *option;
	for (size_t position = 0; (option = help_next_option(command, &position));)
		write_item(out, help_synopsis(option).text, option->help);
	write_examples(out, command->examples);
	output_text(out, ".SH SEE ALSO\n.BR arcprof (1)\n");
}
