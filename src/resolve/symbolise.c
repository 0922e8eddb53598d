#include "resolve/symbolise.h"

#include "base/sort.h"
#include "profile/frames.h"
#include "resolve/namer.h"

/** The work on one module. */
struct pass {
	struct namer namer;
	struct module_file file;
	struct function_table table;
	const struct keyed *locations; // The module's, by address.
	size_t count;
	bool renames; // Also the locations that have frames already.
};

static void pass_deinit(struct pass *pass)
{
	namer_deinit(&pass->namer);
	function_table_deinit(&pass->table);
	module_file_deinit(&pass->file);
}

static bool link_address(const struct namer *namer, uint64_t address, uint64_t *out)
{
	*out = address;
	return namer->object &&
	       (namer->profile->modules.items[namer->module].address_kind == ADDRESS_LINK ||
		object_address_of_offset(namer->object, address, out));
}

static bool is_unshared_bin(const struct profile *profile, uint32_t location)
{
	return profile->locations.items[location].length > 1 &&
	       profile->location_frames.items[location] == NONE;
}

// A bin's samples are replaced by samples in each function and line that it covers.
static struct error *share_bins(struct namer *namer, struct event *event)
{
	struct profile *profile = namer->profile;
	for (uint32_t i = 0, count = event->samples.count; i < count && !event->type.has_stacks;
	     i++) {
		struct sample *sample = &event->samples.items[i];
		struct location bin = *profile_leaf(profile, sample->stack);
		struct stretch_sample stretch = { 0, bin.length, bin.address, NONE, *sample };
		if (bin.module != namer->module ||
		    !is_unshared_bin(profile, profile->stacks.items[sample->stack].location) ||
		    !link_address(namer, bin.address, &stretch.start))
			continue;
		event->count -= sample->count;
		event->weight -= sample->weight;
		sample->count = sample->weight = 0;
		event->type.is_binned = true;
		TRY(namer_share(namer, event, &stretch));
	}
	return NULL;
}

// A rounded address may lie in the padding before the function that it stands for.
static uint32_t function_of(const struct namer *namer, const struct location *location,
			    uint64_t address)
{
	uint32_t unknown = function_table_unknown(namer->table);
	uint32_t found =
		namer_function_at(namer, address + (location->length > 1 && location->is_return));
	return found != unknown || location->length == 1
		       ? found
		       : namer_function_at(namer, address + location->length - 1);
}

static struct error *name_location(struct pass *pass, uint32_t id)
{
	struct namer *namer = &pass->namer;
	struct profile *profile = namer->profile;
	struct location location = profile->locations.items[id];
	uint32_t frame = profile->location_frames.items[id];
	uint64_t address;
	bool is_in_file = link_address(namer, profile_code_address(&location), &address);
	uint32_t function = is_in_file ? function_of(namer, &location, address)
				       : function_table_unknown(namer->table);
	if (frame != NONE && (!pass->renames || function == function_table_unknown(namer->table)))
		return NULL;
	TRY(location.length > 1 ? namer_whole(namer, function, &frame)
				: namer_frame(namer, function, address, &frame));
	profile->location_frames.items[id] = frame;
	return NULL;
}

static struct error *name_module(struct pass *pass)
{
	struct namer *namer = &pass->namer;
	struct profile *profile = namer->profile;
	namer->table = &pass->table;
	if (namer->object) {
		TRY(function_table_build(namer->object,
					 &(struct symbol_rules){ .quirks = &quirks_none },
					 &pass->table));
	} else {
		TRY(function_table_begin(&pass->table, 0));
		TRY(function_table_finish(&pass->table));
	}

	bool has_bins = false;
	for (size_t i = 0; i < pass->count; i++)
		has_bins |= is_unshared_bin(profile, pass->locations[i].id);
	for (uint32_t i = 0; has_bins && i < profile->events.count; i++)
		TRY(share_bins(namer, &profile->events.items[i]));
	for (size_t i = 0; i < pass->count; i++)
		TRY(name_location(pass, pass->locations[i].id));
	return NULL;
}

static struct error *resolve_module(struct profile *profile,
				    const struct symbolise_options *options,
				    struct warnings *warnings, struct pass *pass)
{
	uint32_t id = pass->namer.module;
	const struct module *module = &profile->modules.items[id];
	size_t unnamed = 0;
	for (size_t i = 0; i < pass->count; i++)
		unnamed += profile->location_frames.items[pass->locations[i].id] == NONE;
	bool may_refine = options->refines && !module->has_lines && unnamed < pass->count;
	if (!unnamed && !may_refine)
		return NULL;

	// A saved profile is whole without its files, so their absence is nothing to warn of.
	SCOPED(warnings_deinit) struct warnings ignored = { 0 };
	TRY(module_file_open(profile, id, &options->search, unnamed ? warnings : &ignored,
			     &pass->file));
	struct object *object = pass->file.object;
	bool has_lines = object && debug_info_present(object);
	pass->renames = may_refine && object && pass->file.is_certain &&
			(has_lines || !pass->file.is_owned);
	if (!unnamed && !pass->renames)
		return NULL;

	pass->namer.object = object;
	pass->namer.reads_lines = options->reads_lines && has_lines;
	TRY(name_module(pass));
	if (pass->renames || unnamed == pass->count)
		profile->modules.items[id].has_lines = pass->namer.reads_lines;
	return object ? debug_info_warn(object, warnings) : NULL;
}

struct error *symbolise(struct profile *profile, const struct symbolise_options *options,
			struct warnings *warnings)
{
	SCOPED(arena_deinit) struct arena scratch = { 0 };
	uint32_t count = profile->locations.count;
	struct keyed *sorted;
	TRY(ARENA_NEW(&scratch, sorted, count));
	for (uint32_t i = 0; i < count; i++)
		sorted[i].id = i;
	TRY(SORT_BY(sorted, count, id, profile->locations.items[id].address));
	TRY(SORT_BY(sorted, count, id, profile->locations.items[id].module));

	for (size_t start = 0, length; start < count; start += length) {
		length = sort_equal_keys(sorted + start, count - start);
		SCOPED(pass_deinit)
		struct pass pass = {
			.namer = { .profile = profile, .module = (uint32_t)sorted[start].key },
			.locations = sorted + start,
			.count = length,
		};
		TRY(resolve_module(profile, options, warnings, &pass));
	}
	return NULL;
}
