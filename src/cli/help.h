// The text of --help.
#ifndef ARCPROF_CLI_HELP_H
#define ARCPROF_CLI_HELP_H

#include "cli/command.h"

extern const struct option_spec help_option;

extern const char help_overview_examples[];

/** The next option that is documented, with --help last; then NULL. Start @p position at 0. */
const struct option_spec *help_next_option(const struct command *command, size_t *position);

/** "  -o, --output FILE" */
struct synopsis {
	char text[80];
};

struct synopsis help_synopsis(const struct option_spec *option);

struct error *help_print_command(const struct command *command);
void help_write_overview(struct output *out, const struct command *const *commands, size_t count);

#endif
