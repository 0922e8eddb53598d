// JSON values.
#ifndef ARCPROF_REPORT_JSON_H
#define ARCPROF_REPORT_JSON_H

#include "base/output.h"

/** NULL is null. Bytes that are not UTF-8 become U+FFFD. */
void json_string(struct output *out, const char *text);

/** NAN is null. */
void json_number(struct output *out, double value);

void json_count(struct output *out, uint64_t value, bool is_known);

#endif
