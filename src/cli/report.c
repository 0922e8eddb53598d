// `arcprof report`
#include "report/report.h"

#include "analysis/summary_estimate.h"
#include "base/path.h"
#include "cli/inputs.h"
#include "cli/terminal.h"

enum {
	OPTION_FORMAT = OPTION_LONG_ONLY,
	OPTION_TOP,
	OPTION_SORT,
	OPTION_FOCUS,
	OPTION_IGNORE,
	OPTION_NO_FOLD,
	OPTION_WIDTH,
};

enum { MOST_PRESENTATIONS = 16, MOST_COLUMNS = 10000 };

static const struct option_spec options[] = {
	{ OPTION_FORMAT, "format", "FORMAT",
	  .help = "text, json or csv; otherwise the extension of -o decides" },
	{ 'o', "output", "FILE", .help = "write to FILE instead of standard output" },
	{ OPTION_TOP, "top", "N", .help = "show only the first N functions; 0 shows all" },
	{ OPTION_SORT, "sort", "KEY", .help = "self (the default), total, calls or name" },
	{ OPTION_FOCUS, "focus", "PATTERN",
	  .help = "keep only the time in and under functions that match" },
	{ OPTION_IGNORE, "ignore", "PATTERN",
	  .help = "drop the time in and under functions that match" },
	{ OPTION_NO_FOLD, "no-fold", .help = "list pieces such as f.part.0 apart from f" },
	{ OPTION_WIDTH, "width", "N", .help = "fit text to N columns; 0 never shortens a name" },
};

struct settings {
	const struct presentation *presentation;
	const char *output;
	uint32_t top;
	size_t order;
	uint64_t width;
	bool has_width;
	struct summary_options summary;
};

static void settings_deinit(struct settings *settings)
{
	name_filter_deinit(&settings->summary.focus);
	name_filter_deinit(&settings->summary.ignore);
}

static struct error *choose_format(struct settings *settings, const struct option_spec *option,
				   const char *value)
{
	const char *names[MOST_PRESENTATIONS];
	size_t count = 0;
	for (; count < COUNT_OF(names) && presentation_at(count); count++)
		names[count] = presentation_at(count)->name;
	size_t chosen;
	TRY(command_choice(option, value, names, count, &chosen));
	settings->presentation = presentation_at(chosen);
	return NULL;
}

static struct error *take_option(void *context, const struct option_spec *option, const char *value)
{
	static const char *const orders[] = { [ORDER_SELF] = "self",
					      [ORDER_TOTAL] = "total",
					      [ORDER_CALLS] = "calls",
					      [ORDER_NAME] = "name" };
	struct settings *settings = context;
	uint64_t top;
	switch (option->id) {
	case OPTION_FORMAT:
		return choose_format(settings, option, value);
	case OPTION_TOP:
		TRY(command_number(option, value, NONE - 1, &top));
		settings->top = top ? (uint32_t)top : NONE - 1;
		return NULL;
	case OPTION_SORT:
		return command_choice(option, value, orders, COUNT_OF(orders), &settings->order);
	case OPTION_FOCUS:
		return name_filter_add(&settings->summary.focus, value);
	case OPTION_IGNORE:
		return name_filter_add(&settings->summary.ignore, value);
	case OPTION_NO_FOLD:
		settings->summary.keep_pieces_apart = true;
		return NULL;
	case OPTION_WIDTH:
		settings->has_width = true;
		return command_number(option, value, MOST_COLUMNS, &settings->width);
	default:
		settings->output = value;
		return NULL;
	}
}

static struct error *settle_format(struct settings *settings)
{
	if (settings->presentation)
		return NULL;
	const char *name = settings->output ? path_base_name(settings->output) : "";
	settings->presentation =
		strchr(name, '.') ? presentation_for_path(name) : presentation_at(0);
	if (settings->presentation)
		return NULL;
	return error_usage("the extension of '%s' names no format; add --format", settings->output);
}

static struct error *present(const struct settings *settings, const struct inputs *inputs,
			     struct summary *summary, const struct warnings *warnings)
{
	const struct program *program = &inputs->program;
	SCOPED(output_deinit) struct output out = { 0 };
	TRY(output_init(&out, settings->output));
	struct report report = {
		.summary = summary,
		.top = settings->top,
		.title = program->object ? path_base_name(program->object->path) : inputs->name,
		.is_mismatched = program->object && program->match.verdict == MATCH_REFUTED,
		.warnings = warnings,
		.screen = terminal_screen(out.file.fd),
	};
	if (settings->has_width)
		report.screen.columns = (size_t)settings->width;
	TRY(summary_sort(summary, (enum summary_order)settings->order, &report.order));
	TRY(settings->presentation->write(&out, &report));
	return output_commit(&out);
}

static struct error *run(struct invocation *invocation)
{
	SCOPED(settings_deinit) struct settings settings = { .top = NONE };
	struct arguments operands;
	TRY(command_parse(invocation, take_option, &settings, &operands));
	if (invocation->is_done)
		return NULL;
	TRY(settle_format(&settings));

	struct warnings *warnings = &invocation->warnings;
	SCOPED(inputs_deinit) struct inputs inputs = { 0 };
	TRY(inputs_load(operands, warnings, &inputs));
	if (settings.output)
		TRY(input_files_protect(&inputs.files, settings.output));

	SCOPED(summary_deinit) struct summary summary = { 0 };
	TRY(summary_estimate(&inputs.profile, inputs.program.object, &inputs.program.table,
			     &settings.summary, &summary));
	TRY(name_filter_warn(&settings.summary.focus, "--focus", warnings));
	TRY(name_filter_warn(&settings.summary.ignore, "--ignore", warnings));
	return present(&settings, &inputs, &summary, warnings);
}

const struct command report_command = {
	.name = "report",
	.summary = "sum profiles and show where the time and the calls went",
	.operands = "[INPUT...]",
	.description =
		"Sums the profiles and shows where the time and the calls went.\n"
		"\n"
		"An INPUT is a profile, an executable, the saved output of nm, or a folder of\n"
		"profiles, in any order. With none, it reads gmon.out and the executable in the\n"
		"current folder that matches it. A PATTERN is a part of a name, or an extended\n"
		"regular expression; --focus and --ignore may be repeated.\n",
	.examples =
		"  arcprof report                         the last run in this folder\n"
		"  arcprof report prog runs/              the sum of many runs\n"
		"  arcprof report --sort total --top 40   by inclusive time\n"
		"  arcprof report --focus '^parse$'       only what happens under parse\n"
		"  arcprof report -o profile.json         for a script\n"
		"  arcprof report symbols.txt gmon.out    with 'nm -nS' in place of the program\n",
	.options = options,
	.option_count = COUNT_OF(options),
	.run = run,
};
