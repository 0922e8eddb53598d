// A command's inputs, read: the sum of the profiles, and the program that they belong to.
#ifndef ARCPROF_CLI_INPUTS_H
#define ARCPROF_CLI_INPUTS_H

#include "cli/input_files.h"
#include "resolve/match.h"

/** A program, and how well the profile fits it. All zero is none. */
struct program {
	struct object *object; // Borrowed.
	struct function_table table;
	struct match match;
};

/** All zero is empty. */
struct inputs {
	struct input_files files;
	struct profile profile; // In the symbol table's addresses.
	struct program program; // Without an object, its table is of bare addresses.
	const char *name;	// What to call the profile in messages.
};

/** Read everything, and warn of whatever limits or spoils a report. */
struct error *inputs_load(struct arguments operands, struct warnings *warnings, struct inputs *out);
void inputs_deinit(struct inputs *inputs);

struct error *program_init(struct program *program, struct object *object,
			   const struct profile *profile);
void program_deinit(struct program *program);

#endif
