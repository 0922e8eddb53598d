// The options that name raw traces, and say how to read them.
#ifndef ARCPROF_CLI_TRACE_OPTIONS_H
#define ARCPROF_CLI_TRACE_OPTIONS_H

#include "cli/command.h"
#include "formats/trace.h"
#include "object/object.h"

/** All zero is no trace, 32-bit words, and link addresses. */
struct trace_options {
	VECTOR(const char *) paths;
	uint8_t word_size; // 0 if it was not given.
	uint64_t load_address;
};

extern const char *const trace_word_sizes[2];

struct error *trace_take_word_size(struct trace_options *options, const struct option_spec *option,
				   const char *value);
struct error *trace_take_load_address(struct trace_options *options, const char *value);

/** Open the trace of @p object at @p path. NULL is standard input, as is "-" if it is no file. */
struct error *trace_options_open(const struct trace_options *options, const struct object *object,
				 const char *path, struct trace_stream *out);

#endif
