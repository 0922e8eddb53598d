// The index that follows gprof's call graph.
#include "base/text.h"
#include "profile/frames.h"
#include "report/gprof_page.h"

enum { COLUMNS = 3, TAG_COLUMNS = 5, TRADITIONAL_TAG = 6, TRADITIONAL_NAME = 19 };

struct item {
	char tag[GPROF_TAG_SIZE];
	const char *name;
	size_t length;
	const char *file; // Or NULL.
};

static struct error *describe(struct gprof_page *page, uint32_t entry, struct item *item)
{
	*item = (struct item){ 0 };
	gprof_page_tag(page, entry, item->tag);
	if (entry >= page->costs->graph->function_count) {
		TRY(arena_format(&page->arena, &item->name, "<cycle %u>",
				 costs_cycle_number(page->costs, entry)));
		item->length = strlen(item->name);
		return NULL;
	}
	const struct gprof_style *style = &page->input->style;
	if (style->is_traditional) {
		const char *symbol = page->functions[entry].stem;
		TRY(text_visible(&page->arena, symbol ? symbol : UNKNOWN_NAME, &item->name));
		item->length = strlen(item->name);
		return NULL;
	}
	struct gprof_label label;
	TRY(gprof_page_label(page, entry, &label));
	item->name = label.text;
	item->length = label.name_length;

	uint32_t line;
	bool names_file = page->functions[entry].is_local && !style->is_by_line;
	return names_file ? gprof_page_file(page, entry, &item->file, &line) : NULL;
}

static void write_traditional(struct output *out, const struct item *item)
{
	size_t length = MIN(item->length, TRADITIONAL_NAME);
	output_format(out, "%*.*s ", TRADITIONAL_TAG, TRADITIONAL_TAG, item->tag);
	output_bytes(out, item->name, length);
	output_spaces(out, TRADITIONAL_NAME - length);
}

// @p used counts the row's columns as gprof does, which is without the spaces around a tag.
static void write_item(struct output *out, const struct item *item, size_t start, size_t *used)
{
	*used += strlen(item->tag);
	if (*used < start + TAG_COLUMNS) {
		output_spaces(out, start + TAG_COLUMNS - *used);
		*used = start + TAG_COLUMNS;
	}
	output_char(out, ' ');
	output_text(out, item->tag);
	output_char(out, ' ');
	output_bytes(out, item->name, item->length);
	*used += item->length;
	if (item->file) {
		output_format(out, " (%s)", item->file);
		*used += strlen(item->file) + strlen(" ()");
	}
}

struct error *gprof_index_write(struct gprof_page *page)
{
	const struct gprof_style *style = &page->input->style;
	const struct costs *costs = page->costs;
	uint32_t *entries;
	TRY(ARENA_NEW(&page->arena, entries, page->entry_count));
	size_t count = 0;
	for (uint32_t i = 0; i < page->listed_count; i++) {
		uint32_t id = page->by_name[i].id;
		if (style->shows_unused || costs->entries[id].calls || costs->entries[id].self != 0)
			entries[count++] = id;
	}
	size_t function_items = count;
	for (uint32_t id = costs->graph->function_count; id < costs->entry_count; id++)
		entries[count++] = id;

	output_text(page->out, "\f\nIndex by function name\n\n");
	size_t rows = (count + COLUMNS - 1) / COLUMNS;
	for (size_t row = 0; row < rows; row++) {
		size_t used = 0;
		for (size_t column = 0; row + column * rows < count; column++) {
			size_t at = row + column * rows;
			if (at + GRAPH_LOOK_AHEAD < function_items)
				gprof_page_prefetch(page, entries[at + GRAPH_LOOK_AHEAD],
						    entries[at + GRAPH_LOOK_AHEAD / 2]);
			struct item item;
			TRY(describe(page, entries[at], &item));
			if (style->is_traditional)
				write_traditional(page->out, &item);
			else
				write_item(page->out, &item,
					   column * ((style->index_width - 1) / COLUMNS), &used);
		}
		output_char(page->out, '\n');
	}
	return NULL;
}
