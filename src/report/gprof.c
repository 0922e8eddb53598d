#include "report/gprof.h"

#include "report/gprof_page.h"

struct error *gprof_write(struct output *out, const struct gprof_input *input,
			  struct gprof_parts parts)
{
	SCOPED(gprof_page_deinit) struct gprof_page page = { 0 };
	TRY(gprof_page_init(&page, out, input));
	page.is_first_part = !parts.follow_other_output;

	bool graph_first = input->style.is_traditional;
	if (parts.graph && graph_first)
		TRY(gprof_graph_write(&page));
	if (parts.flat)
		TRY(gprof_flat_write(&page));
	if (parts.graph && !graph_first)
		TRY(gprof_graph_write(&page));
	return parts.graph ? gprof_index_write(&page) : NULL;
}
