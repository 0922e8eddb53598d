#include "runtime/unwind/modules.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "runtime/core/text.h"

enum {
	CHAIN_BITS = 10,
	LONG_AGO = 1, // A time that no file has which takes a deleted one's place.
};

struct program modules_program;

static struct recording_module *chains[1 << CHAIN_BITS];
static const struct link_map *program_map, *last_permanent;
static struct cfi_index program_index;
static uint64_t vdso_address, loader_address;

static void measure_program(struct segments segments)
{
	modules_program = (struct program){ .start = UINT64_MAX, .segments = segments };
	for (unsigned i = 0; i < segments.count; i++) {
		const Elf64_Phdr *segment = &segments.items[i];
		uint64_t start = segments.bias + segment->p_vaddr;
		if (segment->p_type != PT_LOAD)
			continue;
		modules_program.start = MIN(modules_program.start, start);
		modules_program.end = MAX(modules_program.end, start + segment->p_memsz);
	}
}

const Elf64_Phdr *segments_find(struct segments segments, uint32_t type)
{
	for (unsigned i = 0; i < segments.count; i++)
		if (segments.items[i].p_type == type)
			return &segments.items[i];
	return NULL;
}

uint64_t segments_dynamic(struct segments segments, int64_t tag)
{
	const Elf64_Phdr *dynamic = segments_find(segments, PT_DYNAMIC);
	if (!dynamic)
		return 0;
	const Elf64_Dyn *entry = (const Elf64_Dyn *)(segments.bias + dynamic->p_vaddr);
	while (entry->d_tag != DT_NULL && entry->d_tag != tag)
		entry++;
	return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

// The loader adds the bias in place where the table is writable.
const void *segments_table(struct segments segments, int64_t tag)
{
	uint64_t address = segments_dynamic(segments, tag);
	if (address && !(segments_find(segments, PT_DYNAMIC)->p_flags & PF_W))
		address += segments.bias;
	return (const void *)address;
}

void modules_init(struct peek *peek)
{
	vdso_address = getauxval(AT_SYSINFO_EHDR);
	loader_address = getauxval(AT_BASE);
	struct dl_find_object found;
	if (_dl_find_object((void *)getauxval(AT_ENTRY), &found) != 0)
		return;
	program_map = last_permanent = found.dlfo_link_map;
	while (last_permanent->l_next)
		last_permanent = last_permanent->l_next;
	measure_program((struct segments){ (const Elf64_Phdr *)getauxval(AT_PHDR),
					   (unsigned)getauxval(AT_PHNUM), program_map->l_addr });
	program_index = cfi_index_at(peek, (uint64_t)found.dlfo_eh_frame);
	if (!program_index.count)
		program_index = cfi_index_program(peek, program_map->l_addr);
}

// That part of the loader's list never changes, so it needs no lock.
static bool is_permanent(const struct link_map *wanted)
{
	for (const struct link_map *map = last_permanent; map; map = map->l_prev)
		if (map == wanted)
			return true;
	return false;
}

static struct segments segments_at(struct peek *peek, uint64_t header, uint64_t bias)
{
	const Elf64_Ehdr *file = (const Elf64_Ehdr *)header;
	if (!peek_is_readable(peek, header, sizeof(*file)) ||
	    !text_after((const char *)file->e_ident, ELFMAG) ||
	    !peek_is_readable(peek, header + file->e_phoff, file->e_phnum * sizeof(Elf64_Phdr)))
		return (struct segments){ 0 };
	return (struct segments){ (const Elf64_Phdr *)(header + file->e_phoff), file->e_phnum,
				  bias };
}

static struct segments segments_of(struct peek *peek, const struct dl_find_object *found)
{
	uint64_t bias = found->dlfo_link_map->l_addr;
	if (found->dlfo_link_map == program_map)
		return modules_program.segments;
	// Where a module has gaps, the loader gives the bounds of one segment only.
	struct segments segments = segments_at(peek, (uint64_t)found->dlfo_map_start, bias);
	return segments.count ? segments : segments_at(peek, bias, bias);
}

// Note: two sizes, a type, then the owner's name and the content, each padded.
static struct bytes find_build_id(struct peek *peek, struct segments segments)
{
	for (unsigned i = 0; i < segments.count; i++) {
		const Elf64_Phdr *segment = &segments.items[i];
		const uint8_t *start = (const uint8_t *)(segments.bias + segment->p_vaddr);
		if (segment->p_type != PT_NOTE ||
		    !peek_is_readable(peek, (uint64_t)start, segment->p_filesz))
			continue;
		for (struct bytes in = { start, start + segment->p_filesz, false };
		     in.next < in.end;) {
			uint64_t name_size = bytes_unsigned(&in, 4);
			uint64_t size = bytes_unsigned(&in, 4);
			uint64_t type = bytes_unsigned(&in, 4);
			struct bytes name = bytes_take(&in, ROUND_UP(name_size, 4));
			struct bytes content = bytes_take(&in, size);
			if (!in.failed && type == NT_GNU_BUILD_ID && name_size == sizeof("GNU") &&
			    text_equal((const char *)name.next, "GNU"))
				return content;
			bytes_take(&in, -size % 4);
		}
	}
	return (struct bytes){ 0 };
}

static uint64_t mix(uint64_t hash, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3U;
	return hash;
}

// The loader reuses both the addresses and its own structure, so only the content tells.
static uint64_t identify(struct peek *peek, const struct dl_find_object *found)
{
	const struct link_map *map = found->dlfo_link_map;
	struct segments segments = segments_of(peek, found);
	struct bytes build_id = find_build_id(peek, segments);
	uint64_t hash = mix(map->l_addr, map->l_name, text_length(map->l_name));
	return (build_id.next ? mix(hash, build_id.next, (size_t)(build_id.end - build_id.next))
			      : mix(hash, segments.items, segments.count * sizeof(Elf64_Phdr))) |
	       1; // Unlike the pointer that stands for a permanent module.
}

static struct recording_module **chain_of(uint64_t identity)
{
	return &chains[identity * 0x9e3779b97f4a7c15U >> (64 - CHAIN_BITS)];
}

static const struct recording_module *look_up(uint64_t identity)
{
	const struct recording_module *known = LOAD(*chain_of(identity));
	while (known && known->identity != identity)
		known = (const struct recording_module *)known->link;
	return known;
}

// Returns the file's time. The loader's name for it may be relative to a folder since left.
static int64_t find_path(const struct dl_find_object *found, char path[PATH_MAX])
{
	bool is_deleted = false;
	if (!modules_mapped_path((uint64_t)found->dlfo_map_start, path, PATH_MAX, &is_deleted)) {
		text_copy(path, PATH_MAX, found->dlfo_link_map->l_name);
		long length = path[0] ? -1
				      : SYSCALL(readlinkat, AT_FDCWD, "/proc/self/exe", path,
						PATH_MAX - 1);
		if (length >= 0)
			path[length] = '\0';
	}
	if (is_deleted)
		return LONG_AGO;
	struct stat status = { 0 };
	SYSCALL(newfstatat, AT_FDCWD, path, &status, 0);
	return status.st_mtime;
}

static struct recording_module *write_module(struct writer *writer, struct peek *peek,
					     const struct dl_find_object *found, uint32_t flags)
{
	char path[PATH_MAX];
	text_copy(path, sizeof(path), "[vdso]");
	int64_t modified = flags & MODULE_IS_VDSO ? 0 : find_path(found, path);
	size_t path_size = text_length(path) + 1;
	struct recording_module *record =
		store_reserve(writer, RECORD_MODULE, sizeof(*record) + path_size);
	if (!record)
		return NULL;
	record->flags = flags;
	record->bias = found->dlfo_link_map->l_addr;
	record->modified = modified;
	struct bytes build_id = find_build_id(peek, segments_of(peek, found));
	if ((size_t)(build_id.end - build_id.next) <= sizeof(record->build_id))
		while (build_id.next < build_id.end)
			record->build_id[record->build_id_size++] = bytes_u8(&build_id);
	text_copy((char *)(record + 1), path_size, path);
	store_commit(writer);
	return record;
}

// Two threads may add one module at once. Both records are then right.
static const struct recording_module *add_module(struct writer *writer, struct peek *peek,
						 const struct dl_find_object *found,
						 uint64_t identity, struct module *module)
{
	uint32_t flags = (module->is_program ? MODULE_IS_PROGRAM : 0) |
			 (module->start == vdso_address ? MODULE_IS_VDSO : 0) |
			 (identity == (uint64_t)found->dlfo_link_map ? MODULE_IS_PERMANENT : 0);
	struct recording_module *record =
		writer->is_full ? NULL : write_module(writer, peek, found, flags);
	if (!record)
		return NULL;
	module->id = store_id(record);
	if (flags & MODULE_IS_VDSO)
		modules_name_vdso(writer, peek, module, segments_of(peek, found));
	record->identity = identity;
	struct recording_module *head = LOAD(*chain_of(identity));
	do
		record->link = (uint64_t)head;
	while (!SWAP_IF(*chain_of(identity), head, record));
	return record;
}

struct module modules_find(struct writer *writer, struct peek *peek, uint64_t address)
{
	struct dl_find_object found;
	if (_dl_find_object((void *)address, &found) != 0)
		return (struct module){ 0 };
	const struct link_map *map = found.dlfo_link_map;
	struct module module = {
		.start = (uint64_t)found.dlfo_map_start,
		.end = (uint64_t)found.dlfo_map_end,
		.frame_index = (uint64_t)found.dlfo_eh_frame,
		.is_program = map == program_map,
		.is_loader = loader_address && map->l_addr == loader_address,
	};
	const struct recording_module *record = look_up((uint64_t)map);
	if (!record) {
		uint64_t identity = is_permanent(map) ? (uint64_t)map : identify(peek, &found);
		record = look_up(identity);
		if (!record)
			record = add_module(writer, peek, &found, identity, &module);
	}
	module.id = record ? store_id(record) : MODULE_LOST;
	module.is_permanent = record && (record->flags & MODULE_IS_PERMANENT);
	return module;
}

bool modules_find_function(struct peek *peek, const struct module *module, uint64_t address,
			   struct cfi_entry *out)
{
	struct cfi_index index =
		module->is_program ? program_index : cfi_index_at(peek, module->frame_index);
	return cfi_find(peek, &index, address, out);
}
