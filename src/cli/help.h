// The text of --help.
#ifndef ARCPROF_CLI_HELP_H
#define ARCPROF_CLI_HELP_H

#include "cli/command.h"

extern const struct option_spec help_option;

struct error *help_print_command(const struct command *command);
void help_write_overview(struct output *out, const struct command *const *commands, size_t count);

#endif
