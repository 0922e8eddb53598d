// Chooses the command, and turns its outcome into diagnostics and an exit status.
#include <signal.h>

#include "base/path.h"
#include "cli/help.h"
#include "cli/terminal.h"

static const struct command *const commands[] = {
	&record_command, &report_command, &annotate_command, &merge_command,	&diff_command,
	&order_command,	 &info_command,	  &gprof_command,    &opimport_command, &histogram_command
};

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		if (commands[i] && strcmp(name, commands[i]->name) == 0)
			return commands[i];
	return NULL;
}

static struct error *print_overview(struct invocation *invocation, bool was_asked_for)
{
	SCOPED(output_deinit) struct output out = { 0 };
	if (was_asked_for) {
		TRY(output_init(&out, NULL));
	} else {
		output_init_stderr(&out);
		invocation->status = EXIT_USAGE;
	}
	help_write_overview(&out, commands, COUNT_OF(commands));
	return output_commit(&out);
}

static struct error *dispatch(struct invocation *invocation)
{
	struct arguments *words = &invocation->arguments;
	const struct command *linked =
		words->count ? find_command(path_base_name(words->values[0])) : NULL;
	if (linked && linked->stands_in) {
		invocation->command = linked;
		return linked->run(invocation);
	}
	if (words->count < 2)
		return print_overview(invocation, false);

	*words = (struct arguments){ words->values + 1, words->count - 1 };
	const char *name = words->values[0];
	if (strcmp(name, "--version") == 0)
		return command_print("arcprof " ARCPROF_VERSION "\n");
	if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
		const struct command *topic =
			words->count > 1 ? find_command(words->values[1]) : NULL;
		return topic ? help_print_command(topic) : print_overview(invocation, true);
	}
	invocation->command = find_command(name);
	if (!invocation->command)
		return error_usage("unknown command '%s'", name);
	return invocation->command->run(invocation);
}

static int fail(const struct command *command, struct error *err)
{
	int status =
		err->is_usage && !(command && command->stands_in) ? EXIT_USAGE : EXIT_BAD_INPUT;
	if (err->is_usage) {
		struct error *cause = err;
		err = error_usage("%s; see 'arcprof %s%s--help'", cause->message,
				  command ? command->name : "", command ? " " : "");
		error_destroy(cause);
	}
	terminal_diagnostic("", err->message);
	error_destroy(err);
	return status;
}

int main(int argc, char **argv)
{
	// A limit on file size should be an error that cleans up, like a full disk.
	signal(SIGXFSZ, SIG_IGN);

	struct invocation invocation = { .arguments = { argv, (size_t)argc } };
	struct error *err = dispatch(&invocation);
	// Last, so that they are on the screen; and not at all beside an error that says enough.
	for (size_t i = 0; !err && i < invocation.warnings.messages.count; i++)
		terminal_diagnostic("warning: ", invocation.warnings.messages.items[i]);
	warnings_deinit(&invocation.warnings);
	return err ? fail(invocation.command, err) : invocation.status;
}
