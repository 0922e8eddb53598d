#include "report/html_data.h"

#include "base/text.h"

// Inside a script element, HTML gives a meaning only to "</" and "<!".
static bool needs_escape(const char *at)
{
	return (unsigned char)*at < ' ' || *at == '"' || *at == '\\' ||
	       (*at == '<' && (at[1] == '/' || at[1] == '!'));
}

static void write_escape(struct output *out, char c)
{
	if (c == '\t') {
		output_text(out, "\\t");
	} else if (c == '"' || c == '\\') {
		output_char(out, '\\');
		output_char(out, c);
	} else {
		output_format(out, "\\u%04x", (unsigned)c);
	}
}

void html_string(struct output *out, const char *text)
{
	if (!text) {
		output_text(out, "null");
		return;
	}
	output_char(out, '"');
	while (*text) {
		size_t plain = 0;
		while (!needs_escape(text + plain))
			plain++;
		output_bytes(out, text, plain);
		text += plain;
		if (*text)
			write_escape(out, *text++);
	}
	output_char(out, '"');
}

struct error *html_name(struct output *out, struct arena *arena, const char *text)
{
	if (text)
		TRY(text_visible(arena, text, &text));
	html_string(out, text);
	return NULL;
}

void html_index(struct output *out, uint32_t index)
{
	if (index == NONE)
		output_text(out, "-1");
	else
		output_unsigned(out, index, 0);
}
