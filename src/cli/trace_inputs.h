// The part of loading a command's inputs that is about raw traces.
#ifndef ARCPROF_CLI_TRACE_INPUTS_H
#define ARCPROF_CLI_TRACE_INPUTS_H

#include "cli/inputs.h"

/** As `input_files_gather`, where there need be no profile. */
struct error *trace_inputs_gather(struct arguments operands, struct warnings *warnings,
				  struct input_files *out);

/** Add the traces to the profile of @p inputs, whose one program must be the one that ran. */
struct error *trace_inputs_load(struct inputs *inputs, const struct input_options *options,
				const struct debug_search *search, struct warnings *warnings);

/** List the traces with the profiles, once those are read, so that no output replaces one. */
struct error *trace_inputs_protect(struct inputs *inputs, const struct trace_options *options);

#endif
