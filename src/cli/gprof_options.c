#include "cli/gprof_options.h"

#include "cli/response_file.h"

enum {
	OPTION_DEMANGLE = OPTION_LONG_ONLY,
	OPTION_NO_DEMANGLE,
	OPTION_CORRECTED,
	OPTION_INLINE_FILE_NAMES,
};

enum { USUAL_INDEX_WIDTH = 80, WIDEST_INDEX = 1 << 20, USUAL_TOP_LINES = 10 };

static const struct option_spec options[] = {
	{ 'b', "brief", .help = "leave out the explanations" },
	{ OPTION_CORRECTED, "corrected",
	  .help = "print the right numbers where GNU gprof is known to be wrong" },
	{ 'p', "flat-profile", "SPEC", "print the flat profile, of SPEC alone if given",
	  .value_is_optional = true },
	{ 'P', "no-flat-profile", "SPEC", "no flat profile, or one without SPEC",
	  .value_is_optional = true },
	{ 'q', "graph", "SPEC", "print the call graph, from SPEC down if given",
	  .value_is_optional = true },
	{ 'Q', "no-graph", "SPEC", "no call graph, or one without SPEC",
	  .value_is_optional = true },
	{ 'B', .help = "the same as -q" },
	{ 'f', NULL, "SPEC", .help = "show only SPEC and its callees in the graph" },
	{ 'e', NULL, "SPEC", .help = "hide SPEC in the graph" },
	{ 'n', "time", "SPEC", .help = "propagate only the time in and under SPEC" },
	{ 'N', "no-time", "SPEC", .help = "do not propagate the time of SPEC" },
	{ 'F', NULL, "SPEC", .help = "both -f and -n" },
	{ 'E', NULL, "SPEC", .help = "both -e and -N" },
	{ 'k', NULL, "FROM/TO", .help = "drop the arcs from FROM to TO" },
	{ 'l', "line", .help = "give each source line a row of its own" },
	{ 'c', "static-call-graph", .help = "add the calls that are in the code but never ran" },
	{ 'C', "exec-counts", "SPEC", "print execution counts, of SPEC alone if given",
	  .value_is_optional = true },
	{ 'Z', "no-exec-counts", "SPEC", "no execution counts, or those without SPEC",
	  .value_is_optional = true },
	{ 'A', "annotated-source", "SPEC", "print the source with counts, of SPEC alone if given",
	  .value_is_optional = true },
	{ 'J', "no-annotated-source", "SPEC", "no annotated source, or no counts for SPEC",
	  .value_is_optional = true },
	{ 'I', "directory-path", "DIRS",
	  .help = "look for sources in DIRS, which colons separate" },
	{ 'm', "min-count", "N", .help = "with -A, mark lines that ran fewer than N times" },
	{ 't', "table-length", "N", .help = "with -A, list each file's top N lines" },
	{ 'x', "all-lines", .help = "with -A, repeat a block's count on each of its lines" },
	{ 'y', "separate-files", .help = "with -A, write each source to NAME-ann" },
	{ 'L', "print-path", .help = "name source files by their whole paths" },
	{ OPTION_INLINE_FILE_NAMES, "inline-file-names",
	  .help = "follow each name with its file and line" },
	{ 'z', "display-unused-functions", .help = "list functions with no time and no calls too" },
	{ 'a', "no-static", .help = "drop static functions" },
	{ 'D', "ignore-non-functions", .help = "drop local symbols that are not functions" },
	{ 'S', "external-symbol-table", "FILE",
	  .help = "take symbols from the saved output of nm" },
	{ 'T', "traditional", .help = "use BSD's layout" },
	{ 'w', "width", "N", .help = "make the index N columns wide" },
	{ OPTION_DEMANGLE, "demangle", "STYLE",
	  "auto (the default), gnu-v3, java, gnat, dlang, rust or none",
	  .value_is_optional = true },
	{ OPTION_NO_DEMANGLE, "no-demangle", .help = "print names as the linker spells them" },
	{ 'r', "function-ordering", .help = "print an order of the functions, for the linker" },
	{ 'R', "file-ordering", "FILE",
	  .help = "print an order of the object files in FILE, the saved output of nm -A" },
	{ 'i', "file-info", .help = "count the records in each profile" },
	{ 's', "sum", .help = "write the sum of the profiles to gmon.sum" },
	{ 'O', "file-format", "NAME",
	  .help = "auto, magic, bsd or 4.4bsd: the format of the profiles and of gmon.sum" },
	{ 'd', "debug", "N", "accepted and ignored", .value_is_optional = true },
	{ 'v', "version", .help = "show the version" },

};

static struct error *add_selector(struct gprof_settings *settings, enum filter_kind filter,
				  bool includes, const char *text)
{
	struct selector selector = { .filter = filter, .includes = includes };
	TRY(symspec_parse(&settings->arena, text, &selector.spec));
	return VECTOR_PUSH(&settings->selectors, selector);
}

// With a symspec, even the negative form of an option turns its part on.
static struct error *choose_part(struct gprof_settings *settings, enum gprof_output part,
				 bool includes, const char *spec)
{
	settings->mentioned |= part;
	if (includes || spec)
		settings->wanted |= part;
	else
		settings->wanted &= ~(unsigned)part;
	if (!spec)
		return NULL;
	enum filter_kind filter = part == OUTPUT_FLAT	  ? FILTER_FLAT
				  : part == OUTPUT_COUNTS ? FILTER_COUNTS
				  : part == OUTPUT_SOURCE ? FILTER_SOURCE
				  : strchr(spec, '/')	  ? FILTER_ARCS
							  : FILTER_GRAPH;
	return add_selector(settings, filter, includes, spec);
}

static struct error *refuse_file_format(const char *name)
{
	return error_usage(
		"the file format '%s' is not supported; -O takes auto, magic, bsd or 4.4bsd", name);
}

static struct error *choose_file_format(struct gprof_settings *settings, const char *name)
{
	static const char initials[] = { [FILE_FORMAT_AUTO] = 'a',
					 [FILE_FORMAT_TAGGED] = 'm',
					 [FILE_FORMAT_BSD] = 'b',
					 [FILE_FORMAT_BSD_44] = '4',
					 [FILE_FORMAT_PROF] = 'p' };
	const char *found = memchr(initials, name[0], sizeof(initials));
	if (!found)
		return refuse_file_format(name);
	settings->file_format = (enum gprof_file_format)(found - initials);
	return NULL;
}

static struct error *take_selection(struct gprof_settings *settings, int id, const char *value)
{
	switch (id) {
	case 'p':
	case 'P':
		return choose_part(settings, OUTPUT_FLAT, id == 'p', value);
	case 'q':
	case 'Q':
	case 'B':
		return choose_part(settings, OUTPUT_GRAPH, id != 'Q', value);
	case 'C':
	case 'Z':
		return choose_part(settings, OUTPUT_COUNTS, id == 'C', value);
	case 'A':
	case 'J':
		return choose_part(settings, OUTPUT_SOURCE, id == 'A', value);
	case 'i':
	case 's':
		return choose_part(settings, id == 'i' ? OUTPUT_FILE_INFO : OUTPUT_SUM, true, NULL);
	case 'F':
	case 'E':
		TRY(add_selector(settings, FILTER_TIME, id == 'F', value));
		return add_selector(settings, FILTER_GRAPH, id == 'F', value);
	case 'f':
	case 'e':
		return add_selector(settings, FILTER_GRAPH, id == 'f', value);
	case 'n':
	case 'N':
		return add_selector(settings, FILTER_TIME, id == 'n', value);
	case 'k':
		return add_selector(settings, FILTER_ARCS, false, value);
	default:
		return NULL;
	}
}

static struct error *take_source_option(struct gprof_settings *settings, int id, const char *value)
{
	struct gprof_annotation_style *annotation = &settings->annotation;
	switch (id) {
	case 'l':
		settings->style.is_by_line = true;
		return NULL;
	case 'L':
		settings->style.shows_paths = true;
		return NULL;
	case OPTION_INLINE_FILE_NAMES:
		settings->style.shows_places = true;
		return NULL;
	case 'c':
		settings->adds_static_calls = true;
		return NULL;
	case 'I':
		return source_search_add(&annotation->search, value);
	case 'm':
		annotation->least_count = strtoull(value, NULL, 10);
		return NULL;
	case 't':
		annotation->top_lines = (uint64_t)MAX(strtoll(value, NULL, 10), 0);
		return NULL;
	case 'x':
		annotation->repeats_counts = true;
		return NULL;
	case 'y':
		annotation->writes_files = true;
		return NULL;
	default:
		return take_selection(settings, id, value);
	}
}

static struct error *choose_order(struct gprof_settings *settings, const char *file_map)
{
	if (settings->wanted & OUTPUT_ORDER && !settings->file_map != !file_map)
		return error_usage(
			"only one of --function-ordering and --file-ordering may be specified");
	settings->file_map = file_map;
	return choose_part(settings, OUTPUT_ORDER, true, NULL);
}

static struct error *take_option(void *context, const struct option_spec *option, const char *value)
{
	struct gprof_settings *settings = context;
	struct gprof_style *style = &settings->style;
	switch (option->id) {
	case 'a':
		settings->symbols.drop_local = true;
		return NULL;
	case 'D':
		settings->symbols.drop_untyped_local = true;
		return NULL;
	case 'r':
	case 'R':
		return choose_order(settings, value);
	case 'S':
		settings->listing = value;
		return NULL;
	case OPTION_CORRECTED:
		settings->symbols.quirks = &quirks_none;
		return NULL;
	case 'b':
		style->is_brief = true;
		return NULL;
	case 'T':
		style->is_traditional = true;
		return NULL;
	case 'z':
		style->shows_unused = true;
		return NULL;
	case 'w':
		style->index_width = (size_t)MIN(MAX(strtol(value, NULL, 10), 1), WIDEST_INDEX);
		return NULL;
	case OPTION_DEMANGLE:
		style->demangles = true;
		if (value && !demangle_style_named(value, &style->demangle))
			return error_usage("unknown demangling style '%s'", value);
		return NULL;
	case OPTION_NO_DEMANGLE:
		style->demangles = false;
		return NULL;
	case 'O':
		return choose_file_format(settings, value);
	case 'v':
		settings->shows_version = true;
		return NULL;
	default:
		return take_source_option(settings, option->id, value);
	}
}

struct error *gprof_settings_parse(struct invocation *invocation, struct gprof_settings *out)
{
	out->symbols.quirks = &quirks_of_gprof;
	out->style.index_width = USUAL_INDEX_WIDTH;
	out->annotation.least_count = 1;
	out->annotation.top_lines = USUAL_TOP_LINES;
	out->style.demangles = true;
	TRY(response_file_expand(&out->arena, &invocation->arguments));
	TRY(command_parse(invocation, take_option, out, &out->operands));
	const char *more_folders = getenv("GPROF_PATH");
	TRY(source_search_add(&out->annotation.search, more_folders ? more_folders : ""));
	if (out->wanted & OUTPUT_SUM && out->symbols.quirks->sum_implies_lines)
		out->style.is_by_line = true;

	if (invocation->is_done)
		return NULL;
	if (!out->shows_version)
		return out->file_format == FILE_FORMAT_PROF ? refuse_file_format("prof") : NULL;
	invocation->is_done = true;
	return command_print("arcprof gprof " ARCPROF_VERSION
			     ", which stands in for GNU gprof 2.40\n");
}

void gprof_settings_deinit(struct gprof_settings *settings)
{
	source_search_deinit(&settings->annotation.search);
	vector_deinit(&settings->selectors);
	arena_deinit(&settings->arena);
}

const struct command gprof_command = {
	.name = "gprof",
	.summary = "GNU gprof's options and output",
	.operands = "[PROGRAM [PROFILE...]]",
	.description =
		"Stands in for GNU gprof: with -b it prints the same bytes, gprof's known errors\n"
		"included, and warns when those matter. The defaults are a.out and gmon.out.\n"
		"It also reads saved profiles, which need no PROGRAM and have no such errors.\n"
		"\n"
		"A SPEC is NAME as the linker spells it, FILE.c, FILE:NAME or FILE:LINE. An\n"
		"optional one must be attached, as in -pmain. @FILE reads more arguments from\n"
		"FILE. GPROF_PATH adds folders to those of -I.\n",
	.examples =
		"  arcprof gprof -b prog                   flat profile, call graph and index\n"
		"  arcprof gprof -b --corrected prog       the same, with the right numbers\n"
		"  arcprof gprof -b -qparse prog           the call graph from parse down\n"
		"  arcprof gprof -b -l -p prog             time by source line\n"
		"  arcprof gprof -A prog                   the source, with calls in the margin\n"
		"  arcprof gprof -b arcprof.pb.gz          a recording, in gprof's layout\n"
		"  arcprof gprof -s prog gmon.out.*        sum many runs into gmon.sum\n",
	.options = options,
	.option_count = COUNT_OF(options),
	.stands_in = true,
	.run = gprof_run,
};
