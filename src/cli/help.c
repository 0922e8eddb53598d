#include "cli/help.h"

#include <stdio.h>

enum { HELP_COLUMN = 30, LINE_WIDTH = 80, LONGEST_SYNOPSIS = 80 };

const struct option_spec help_option = { .id = 'h', .name = "help", .help = "show this help" };

static void format_synopsis(const struct option_spec *option, char *text, size_t size)
{
	char letter[sizeof("-x, ")] = "    ";
	if (option->id < OPTION_LONG_ONLY)
		snprintf(letter, sizeof(letter), "-%c%s", option->id, option->name ? ", " : "");
	const char *opening = !option->value		   ? ""
			      : !option->value_is_optional ? " "
			      : option->name		   ? "[="
							   : "[";
	snprintf(text, size, "  %s%s%s%s%s%s", letter, option->name ? "--" : "",
		 option->name ? option->name : "", opening, option->value ? option->value : "",
		 option->value_is_optional ? "]" : "");
}

static void write_option(struct output *out, const struct option_spec *option)
{
	char synopsis[LONGEST_SYNOPSIS];
	format_synopsis(option, synopsis, sizeof(synopsis));
	output_text(out, synopsis);
	size_t used = strlen(synopsis);
	if (used + 2 > HELP_COLUMN) {
		output_char(out, '\n');
		used = 0;
	}
	for (const char *text = option->help; *text; used = 0) {
		size_t length = strlen(text);
		if (length > LINE_WIDTH - HELP_COLUMN)
			length = (size_t)((const char *)memrchr(text, ' ',
								LINE_WIDTH - HELP_COLUMN + 1) -
					  text);
		output_spaces(out, HELP_COLUMN - used);
		output_bytes(out, text, length);
		output_char(out, '\n');
		text += length + (text[length] == ' ');
	}
}

struct error *help_print_command(const struct command *command)
{
	SCOPED(output_deinit) struct output out = { 0 };
	TRY(output_init(&out, NULL));
	output_format(&out, "Usage: arcprof %s [OPTION...] %s\n\n%s\nOptions:\n", command->name,
		      command->operands, command->description);
	for (size_t i = 0; i < command->option_count; i++)
		if (command->options[i].help)
			write_option(&out, &command->options[i]);
	write_option(&out, &help_option);
	output_format(&out, "\nExamples:\n%s", command->examples);
	return output_commit(&out);
}

void help_write_overview(struct output *out, const struct command *const *commands, size_t count)
{
	output_text(out, "Usage: arcprof COMMAND [OPTION...] [ARGUMENT...]\n\n"
			 "Shows where a native program's time and calls went.\n\nCommands:\n");
	for (size_t i = 0; i < count; i++)
		if (commands[i])
			output_format(out, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
	output_text(out, "\nExamples:\n"
			 "  gcc -O2 -g -pg main.c -o prog && ./prog    write gmon.out\n"
			 "  arcprof report                             show it\n"
			 "  arcprof report --help                      a command's options\n"
			 "  arcprof --version\n");
}
