// Manual pages and shell completions, made from the same tables as the parser so that they agree.
#ifndef ARCPROF_CLI_MANUAL_H
#define ARCPROF_CLI_MANUAL_H

#include "cli/command.h"

struct command_list {
	const struct command *const *items;
	size_t count;
};

/** The page for @p command, or if that is NULL for arcprof as a whole. */
void manual_write_page(struct output *out, struct command_list commands,
		       const struct command *command);

void completion_write_bash(struct output *out, struct command_list commands);
void completion_write_zsh(struct output *out, struct command_list commands);

#endif
