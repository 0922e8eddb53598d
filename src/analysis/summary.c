#include "analysis/summary.h"

#include <math.h>

#include "base/path.h"
#include "base/sort.h"
#include "resolve/names.h"

void summary_deinit(struct summary *summary)
{
	vector_deinit(&summary->rows);
	vector_deinit(&summary->arcs);
	arena_deinit(&summary->arena);
}

bool summary_counts_seconds(const struct summary *summary)
{
	return strcmp(summary->unit, "seconds") == 0;
}

double summary_seconds(const struct summary *summary, double time)
{
	return summary_counts_seconds(summary) ? time : NAN;
}

struct error *summary_name(struct summary *summary, uint32_t row, const char **out)
{
	struct summary_row *wanted = &summary->rows.items[row];
	if (!wanted->name)
		TRY(names_of_function(&summary->arena, summary->object, wanted->function,
				      &wanted->name));
	*out = wanted->name;
	return NULL;
}

struct error *summary_place(struct summary *summary, uint32_t row, struct source_line *out)
{
	const struct function *function = summary->rows.items[row].function;
	struct declaration declaration = { 0 };
	if (function->kind == FUNCTION_NAMED)
		TRY(debug_info_declaration(summary->object, function->address, &declaration));
	*out = declaration.place;
	return NULL;
}

const char *summary_module(const struct summary *summary, uint32_t row)
{
	(void)row;
	return summary->object && summary->object->elf ? path_base_name(summary->object->path)
						       : NULL;
}

static uint64_t falling(double time)
{
	return sort_key_falling(isnan(time) ? 0 : time);
}

static struct error *sort_rows_by_name(struct summary *summary, struct keyed *sorted)
{
	SCOPED(arena_deinit) struct arena scratch = { 0 };
	const char **names;
	TRY(ARENA_NEW(&scratch, names, summary->rows.count));
	for (uint32_t i = 0; i < summary->rows.count; i++)
		TRY(summary_name(summary, i, &names[i]));
	return sort_by_name(sorted, summary->rows.count, names);
}

struct error *summary_sort(struct summary *summary, enum summary_order order, const uint32_t **out)
{
	SCOPED(arena_deinit) struct arena scratch = { 0 };
	const struct summary_row *rows = summary->rows.items;
	size_t count = summary->rows.count;
	struct keyed *sorted;
	TRY(ARENA_NEW(&scratch, sorted, count));
	for (uint32_t i = 0; i < count; i++)
		sorted[i].id = i;

	// Ties go by self time, then calls, then address.
	TRY(SORT_BY(sorted, count, id, ~rows[id].calls));
	TRY(SORT_BY(sorted, count, id, falling(rows[id].self)));
	if (order == ORDER_TOTAL)
		TRY(SORT_BY(sorted, count, id, falling(rows[id].total)));
	else if (order == ORDER_CALLS)
		TRY(SORT_BY(sorted, count, id, ~rows[id].calls));
	else if (order == ORDER_NAME)
		TRY(sort_rows_by_name(summary, sorted));

	uint32_t *ids;
	TRY(ARENA_NEW(&summary->arena, ids, count));
	for (size_t i = 0; i < count; i++)
		ids[i] = sorted[i].id;
	*out = ids;
	return NULL;
}

double summary_share(const struct summary *summary, double time)
{
	return summary->total > 0 ? time / summary->total : NAN;
}

double summary_margin(const struct summary *summary, double samples)
{
	// Agresti and Coull's interval, which unlike the textbook one does not vanish at 0 or 100%.
	static const double z = 1.96;
	if (!(summary->samples > 0))
		return NAN;
	double count = summary->samples + z * z;
	double share = (samples + z * z / 2) / count;
	return z * sqrt(share * (1 - share) / count);
}
