#include "report/json.h"

#include <math.h>

#include "base/number.h"
#include "base/text.h"

// Returns the bytes of @p text that it used.
static size_t write_special(struct output *out, const char *text)
{
	uint32_t c;
	size_t length = text_decode(text, &c);
	if (!length) {
		output_text(out, "\\ufffd");
	} else if (c == '"' || c == '\\') {
		output_char(out, '\\');
		output_char(out, *text);
	} else if (text_printable_length(text)) {
		output_bytes(out, text, length);
	} else {
		output_format(out, "\\u%04x", c);
	}
	return MAX(length, 1);
}

void json_string(struct output *out, const char *text)
{
	if (!text) {
		output_text(out, "null");
		return;
	}
	output_char(out, '"');
	while (*text) {
		size_t plain = 0;
		while (text[plain] >= ' ' && text[plain] <= '~' && text[plain] != '"' &&
		       text[plain] != '\\')
			plain++;
		output_bytes(out, text, plain);
		text += plain;
		if (*text)
			text += write_special(out, text);
	}
	output_char(out, '"');
}

void json_number(struct output *out, double value)
{
	char text[NUMBER_SIZE];
	if (isfinite(value))
		output_bytes(out, text, number_trimmed(text, value));
	else
		output_text(out, "null");
}

void json_count(struct output *out, uint64_t value, bool is_known)
{
	if (is_known)
		output_unsigned(out, value, 0);
	else
		output_text(out, "null");
}
