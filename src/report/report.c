#include "report/report.h"

#include <strings.h>

static const struct presentation presentations[] = {
	{ "text", ".txt", text_report_write, .views = VIEW_LINES | VIEW_GROUPS | VIEW_TREE },
	{ "json", ".json", json_report_write, .views = VIEW_LINES | VIEW_GROUPS | VIEW_TREE },
	{ "csv", ".csv", csv_report_write, .views = VIEW_LINES | VIEW_GROUPS },
};

const struct presentation *presentation_at(size_t index)
{
	return index < COUNT_OF(presentations) ? &presentations[index] : NULL;
}

const struct presentation *presentation_for_path(const char *path)
{
	const char *extension = strrchr(path, '.');
	for (size_t i = 0; extension && i < COUNT_OF(presentations); i++)
		if (strcasecmp(extension, presentations[i].extension) == 0)
			return &presentations[i];
	return NULL;
}
