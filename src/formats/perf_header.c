// The header of a perf.data file, and the "features" after its records.
#include "base/path.h"
#include "base/text.h"
#include "formats/perf.h"
#include "formats/perf_file.h"

enum {
	MAGIC_SIZE = 8,
	PIPE_HEADER_SIZE = 16,
	FILE_HEADER_SIZE = 104,
	SECTION_SIZE = 16,
	FEATURE_BITS_OFFSET = 72,
	FEATURE_COUNT = 256,
	BUILD_HAS_LENGTH = 0x8000,
	UPDATE_NAME = 2,
};

enum feature {
	FEATURE_BUILD_IDS = 2,
	FEATURE_HOST = 3,
	FEATURE_RELEASE = 4,
	FEATURE_COMMAND = 11,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_FOLDER = 24,
};

bool perf_probe(const struct mapped_file *file)
{
	return mapped_file_starts_with(file, "PERFILE2", MAGIC_SIZE) ||
	       mapped_file_starts_with(file, "2ELIFREP", MAGIC_SIZE);
}

struct error *perf_damaged(const struct mapped_file *file, size_t offset, const char *what)
{
	return mapped_file_error(file, offset,
				 "%s, so the perf.data file is damaged; copy or record it again",
				 what);
}

struct error *perf_cut_short(const struct mapped_file *file, size_t offset, const char *what)
{
	return mapped_file_error(
		file, offset, "%s is cut short, as the file has %zu bytes; copy or record it again",
		what, file->size);
}

void perf_file_deinit(struct perf_file *perf)
{
	for (uint32_t i = 0; i < perf->parts.count; i++)
		mapped_file_deinit(&perf->parts.items[i]);
	vector_deinit(&perf->parts);
	vector_deinit(&perf->events);
	vector_deinit(&perf->ids);
	vector_deinit(&perf->builds);
	vector_deinit(&perf->records);
	vector_deinit(&perf->order);
	hash_index_deinit(&perf->id_index);
	hash_index_deinit(&perf->build_index);
	arena_deinit(&perf->arena);
}

struct error *perf_spell_build(struct perf_file *perf, const uint8_t *bytes, size_t length,
			       const char **out)
{
	static const char digits[] = "0123456789abcdef";
	char *text;
	length = MIN(length, PERF_BUILD_ID_SIZE);
	TRY(arena_text(&perf->arena, 2 * length, &text));
	for (size_t i = 0; i < length; i++) {
		text[2 * i] = digits[bytes[i] >> 4];
		text[2 * i + 1] = digits[bytes[i] & 0xf];
	}
	*out = text[strspn(text, "0")] ? text : NULL;
	return NULL;
}

const char *perf_build_of(const struct perf_file *perf, const char *path)
{
	HASH_FOR_EACH(&perf->build_index, hash_string(path), i)
		if (strcmp(perf->builds.items[i].path, path) == 0)
			return perf->builds.items[i].id;
	return NULL;
}

static struct error *read_builds(struct perf_file *perf, struct cursor *c)
{
	while (cursor_left(c)) {
		const uint8_t *header = cursor_bytes(c, PERF_RECORD_HEADER_SIZE);
		if (!header)
			return NULL;
		uint16_t flags = perf_record_flags(perf, header);
		struct cursor body = perf_take(c, (uint64_t)perf_record_size(perf, header) -
							  PERF_RECORD_HEADER_SIZE);
		cursor_u32(&body);
		const uint8_t *id = cursor_bytes(&body, PERF_BUILD_ID_SIZE + sizeof(uint32_t));
		struct perf_build build = { .path = cursor_string(&body) };
		c->failed |= body.failed;
		if (!id || !build.path || (flags & PERF_MODE_MASK) >= PERF_GUEST ||
		    perf_build_of(perf, build.path))
			continue;
		size_t length = flags & BUILD_HAS_LENGTH ? id[PERF_BUILD_ID_SIZE] : SIZE_MAX;
		TRY(perf_spell_build(perf, id, length, &build.id));
		if (!build.id)
			continue;
		TRY(arena_string(&perf->arena, build.path, &build.path));
		TRY(VECTOR_PUSH(&perf->builds, build));
		TRY(hash_index_add(&perf->build_index, hash_string(build.path),
				   perf->builds.count - 1));
	}
	return NULL;
}

static struct error *read_text(struct perf_file *perf, struct cursor *c, uint64_t length,
			       const char **out)
{
	const char *text = (const char *)cursor_bytes(c, length);
	return arena_copy(&perf->arena, text ? text : "", text ? strnlen(text, length) : 0, out);
}

static struct error *read_string(struct perf_file *perf, struct cursor *c, const char **out)
{
	return read_text(perf, c, cursor_u32(c), out);
}

// With such an option, the command only says for how long to record, as "sleep 10" does.
static bool chooses_other_tasks(const char *word)
{
	static const char *const options[] = { "--pid", "--tid", "--uid", "--cpu", "--all-cpus" };
	for (size_t i = 0; i < COUNT_OF(options); i++)
		if (text_starts_with(word, options[i]))
			return true;
	if (word[0] != '-')
		return false;
	char letter = word[1 + strspn(word + 1, "BNPRTWbdginqsv")];
	return letter && strchr("Captu", letter);
}

// Only "--" tells the program's words from the values of perf's options.
static struct error *read_command(struct perf_file *perf, struct cursor *c)
{
	char *end = NULL;
	for (uint32_t left = cursor_u32(c); left && !c->failed; left--) {
		const char *word;
		TRY(read_string(perf, c, &word));
		if (end) {
			end = stpcpy(stpcpy(end, *perf->command ? " " : ""), word);
		} else if (chooses_other_tasks(word)) {
			return NULL;
		} else if (strcmp(word, "--") == 0 && left > 1) {
			TRY(arena_text(&perf->arena, cursor_left(c), &end));
			perf->command = end;
		}
	}
	return NULL;
}

static struct error *read_event_names(struct perf_file *perf, struct cursor *c)
{
	uint32_t count = cursor_u32(c);
	uint32_t attribute_size = cursor_u32(c);
	for (uint32_t i = 0; i < count && !c->failed; i++) {
		const char *name;
		cursor_bytes(c, attribute_size);
		uint64_t id_count = cursor_u32(c);
		TRY(read_string(perf, c, &name));
		struct cursor ids = perf_take(c, id_count * PERF_WORD);
		uint32_t event = id_count ? perf_event_of(perf, cursor_u64(&ids)) : i;
		if (event < perf->events.count && *name)
			perf->events.items[event].name = name;
	}
	return NULL;
}

static struct error *read_feature(struct perf_file *perf, uint64_t feature, struct cursor *c)
{
	switch (feature) {
	case FEATURE_BUILD_IDS:
		return read_builds(perf, c);
	case FEATURE_HOST:
		return read_string(perf, c, &perf->host);
	case FEATURE_RELEASE:
		return read_string(perf, c, &perf->release);
	case FEATURE_COMMAND:
		return read_command(perf, c);
	case FEATURE_EVENT_NAMES:
		return read_event_names(perf, c);
	default:
		perf->is_folder |= feature == FEATURE_FOLDER;
		return NULL;
	}
}

struct error *perf_read_header_record(struct perf_file *perf, uint32_t type, struct cursor record)
{
	if (type == PERF_BUILD_ID) {
		record.offset -= PERF_RECORD_HEADER_SIZE;
		return read_builds(perf, &record);
	}
	if (type == PERF_ATTRIBUTE) {
		struct cursor peek = record;
		cursor_u32(&peek);
		struct cursor attribute = perf_take(&record, cursor_u32(&peek));
		return perf_add_event(perf, attribute, record);
	}
	uint64_t kind = cursor_u64(&record);
	if (type == PERF_FEATURE)
		return read_feature(perf, kind, &record);
	uint32_t event = perf_event_of(perf, cursor_u64(&record));
	if (kind != UPDATE_NAME || event == NONE)
		return NULL;
	return read_text(perf, &record, cursor_left(&record), &perf->events.items[event].name);
}

// Read an offset and a size, and return a cursor for that part of the file.
static struct cursor take_section(const struct perf_file *perf, struct cursor *c)
{
	struct cursor whole = mapped_file_cursor(perf->reading->file, perf->abi);
	cursor_seek(&whole, cursor_u64(c));
	struct cursor section = perf_take(&whole, cursor_u64(c));
	section.failed |= c->failed;
	return section;
}

static struct error *read_events(struct perf_file *perf, struct cursor table, uint64_t entry_size)
{
	const struct mapped_file *file = perf->reading->file;
	if (table.failed)
		return perf_cut_short(file, table.offset, "the list of events");
	if (entry_size <= SECTION_SIZE || cursor_left(&table) % entry_size)
		return perf_damaged(file, PIPE_HEADER_SIZE,
				    "an event's size does not fit the list");
	while (cursor_left(&table)) {
		struct cursor attribute = perf_take(&table, entry_size - SECTION_SIZE);
		struct cursor ids = take_section(perf, &table);
		if (ids.failed)
			return perf_cut_short(file, ids.offset, "an event's list of ids");
		TRY(perf_add_event(perf, attribute, ids));
	}
	return NULL;
}

static bool has_feature(const struct perf_file *perf, unsigned feature, size_t word_size)
{
	const uint8_t *bits = perf->reading->file->data + FEATURE_BITS_OFFSET;
	size_t width = 8 * word_size;
	return load_unsigned(bits + feature / width * word_size, word_size, perf->abi.big_endian) >>
		       feature % width &
	       1;
}

static struct error *read_features(struct perf_file *perf, size_t offset)
{
	const struct mapped_file *file = perf->reading->file;
	struct cursor table = mapped_file_cursor(file, perf->abi);
	cursor_seek(&table, offset);
	// The bits are in the writer's words, whose size shows in a bit that is always set.
	size_t word_size = !has_feature(perf, FEATURE_HOST, sizeof(uint64_t)) &&
					   has_feature(perf, FEATURE_HOST, sizeof(uint32_t))
				   ? sizeof(uint32_t)
				   : sizeof(uint64_t);
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
		if (!has_feature(perf, feature, word_size))
			continue;
		struct cursor section = take_section(perf, &table);
		size_t start = section.offset;
		if (section.failed)
			return perf_cut_short(file, offset, "the description after the records");
		TRY(read_feature(perf, feature, &section));
		if (section.failed)
			return perf_damaged(file, start, "a description overruns its section");
	}
	return NULL;
}

// `perf record --threads` writes "data", and for each thread of its own "data.0" and so on.
static struct error *read_parts(struct perf_file *perf)
{
	const char *main_path = perf->reading->file->path;
	for (uint32_t i = 0;; i++) {
		const char *path;
		TRY(arena_format(&perf->arena, &path, "%s.%u", main_path, i));
		if (!path_is_file(path))
			return i ? NULL
				 : error_new(
					   "%s was recorded with --threads, and %s, which has its "
					   "samples, is missing; copy the whole folder",
					   main_path, path);
		TRY(VECTOR_PUSH(&perf->parts, (struct mapped_file){ 0 }));
		struct mapped_file *part = &VECTOR_LAST(&perf->parts);
		TRY(mapped_file_init(part, path));
		TRY(perf_read_records(perf, part, mapped_file_cursor(part, perf->abi)));
	}
}

static struct error *read_file_form(struct perf_file *perf, struct cursor *c)
{
	const struct mapped_file *file = perf->reading->file;
	uint64_t entry_size = cursor_u64(c);
	TRY(read_events(perf, take_section(perf, c), entry_size));
	struct cursor data = take_section(perf, c);
	if (data.failed)
		return perf_cut_short(file, data.offset, "the list of records");
	if (data.offset < FILE_HEADER_SIZE)
		return perf_damaged(file, data.offset, "the records start inside the header");
	// perf states the size, and adds the features, only when it ends well.
	perf->is_unfinished = !cursor_left(&data);
	if (perf->is_unfinished)
		data.size = file->size;
	else
		TRY(read_features(perf, data.size));
	TRY(perf_read_records(perf, file, data));
	bool is_in_folder = strcmp(path_base_name(file->path), "data") == 0;
	if (perf->is_unfinished && is_in_folder)
		perf->is_folder = has_feature(perf, FEATURE_FOLDER, sizeof(uint64_t));
	return perf->is_folder ? read_parts(perf) : NULL;
}

struct error *perf_file_load(struct perf_file *perf)
{
	const struct mapped_file *file = perf->reading->file;
	perf->abi = (struct abi){ PERF_WORD, file->data[0] != 'P' };
	struct cursor c = mapped_file_cursor(file, perf->abi);
	cursor_seek(&c, MAGIC_SIZE);
	uint64_t header_size = cursor_u64(&c);
	perf->is_pipe = header_size == PIPE_HEADER_SIZE;
	if (c.failed || header_size > file->size)
		return perf_cut_short(file, 0, "the header");
	if (!perf->is_pipe && header_size < FILE_HEADER_SIZE)
		return perf_damaged(file, MAGIC_SIZE, "the header's size is none that perf writes");
	TRY(perf->is_pipe ? perf_read_records(perf, file, c) : read_file_form(perf, &c));
	if (!perf->events.count)
		return perf_damaged(file, PIPE_HEADER_SIZE, "no event is described");
	return sort_by_key(perf->order.items, perf->order.count);
}
