#include "report/labels.h"

#include "base/path.h"
#include "base/sort.h"

static struct error *add_place(struct page *page, uint32_t row, const char **label)
{
	struct source_line place;
	TRY(summary_place(page->summary, row, &place));
	if (place.file)
		return arena_format(&page->arena, label, "%s [%s:%u]", *label,
				    path_base_name(place.file), place.line);
	return arena_format(&page->arena, label, "%s [%#llx]", *label,
			    (unsigned long long)summary_symbol(page->summary, row).address);
}

struct error *labels_of_rows(struct page *page, const uint32_t *rows, uint32_t count,
			     const char ***out)
{
	const char **labels;
	struct keyed *sorted;
	TRY(ARENA_NEW(&page->arena, labels, count));
	TRY(ARENA_NEW(&page->arena, sorted, count));
	for (uint32_t i = 0; i < count; i++) {
		TRY(page_label(page, rows[i], &labels[i]));
		sorted[i].id = i;
	}
	TRY(sort_by_name(sorted, count, labels));

	for (uint32_t start = 0, end = 0; start < count; start = end) {
		const char *label = labels[sorted[start].id];
		while (end < count && strcmp(labels[sorted[end].id], label) == 0)
			end++;
		for (uint32_t i = start; i < end && end - start > 1; i++)
			TRY(add_place(page, rows[sorted[i].id], &labels[sorted[i].id]));
	}
	*out = labels;
	return NULL;
}
