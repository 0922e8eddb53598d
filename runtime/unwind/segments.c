#include "runtime/unwind/segments.h"

#include <fcntl.h>

#include "runtime/core/text.h"

#define MAPPED_FILES "/proc/self/map_files/"
#define DELETED " (deleted)"

static bool is_readable(struct peek *peek, uint64_t address, uint64_t size)
{
	return !peek || peek_is_readable(peek, address, size);
}

struct segments segments_at(struct peek *peek, uint64_t header, uint64_t bias)
{
	const Elf64_Ehdr *file = (const Elf64_Ehdr *)header;
	if (!is_readable(peek, header, sizeof(*file)) ||
	    !text_after((const char *)file->e_ident, ELFMAG) ||
	    !is_readable(peek, header + file->e_phoff, file->e_phnum * sizeof(Elf64_Phdr)))
		return (struct segments){ 0 };
	return (struct segments){ (const Elf64_Phdr *)(header + file->e_phoff), file->e_phnum,
				  bias };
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

const Elf64_Phdr *segments_holding(struct segments segments, uint64_t address)
{
	for (unsigned i = 0; i < segments.count; i++) {
		const Elf64_Phdr *segment = &segments.items[i];
		if (segment->p_type == PT_LOAD &&
		    address - segments.bias - segment->p_vaddr < segment->p_memsz)
			return segment;
	}
	return NULL;
}

struct symbols segments_symbols(struct segments segments)
{
	const Elf64_Sym *first = segments_table(segments, DT_SYMTAB);
	const uint32_t *hash = segments_table(segments, DT_HASH);
	// Without the old hash table to count them: the names follow the symbols.
	uint64_t room =
		time_between((uint64_t)first, (uint64_t)segments_table(segments, DT_STRTAB));
	return first ? (struct symbols){ first, first + (hash ? hash[1] : room / sizeof(*first)) }
		     : (struct symbols){ 0 };
}

// Note: two sizes, a type, then the owner's name and the content, each padded.
struct bytes segments_note(struct peek *peek, struct segments segments, const char *owner,
			   uint32_t type)
{
	for (unsigned i = 0; i < segments.count; i++) {
		const Elf64_Phdr *segment = &segments.items[i];
		const uint8_t *start = (const uint8_t *)(segments.bias + segment->p_vaddr);
		if (segment->p_type != PT_NOTE ||
		    !is_readable(peek, (uint64_t)start, segment->p_filesz))
			continue;
		for (struct bytes in = { start, start + segment->p_filesz, false };
		     in.next < in.end;) {
			uint64_t name_size = bytes_unsigned(&in, 4);
			uint64_t size = bytes_unsigned(&in, 4);
			uint64_t found_type = bytes_unsigned(&in, 4);
			struct bytes name = bytes_take(&in, ROUND_UP(name_size, 4));
			struct bytes content = bytes_take(&in, size);
			if (!in.failed && found_type == type && name_size > text_length(owner) &&
			    text_equal((const char *)name.next, owner))
				return content;
			bytes_take(&in, -size % 4);
		}
	}
	return (struct bytes){ 0 };
}

// The link is named by the exact bounds of a mapping, which may have been split or joined since it
// was made. Unlike /proc/self/maps it needs no descriptor, and no time for the other mappings.
bool segments_path(struct segments segments, char *path, size_t size, bool *is_deleted)
{
	uint64_t page = system_page_size();
	long length = -1;
	for (unsigned i = 0; i < segments.count && length < 0; i++) {
		const Elf64_Phdr *segment = &segments.items[i];
		uint64_t start = segments.bias + segment->p_vaddr;
		if (segment->p_type != PT_LOAD)
			continue;
		char link[sizeof(MAPPED_FILES) + 2 * sizeof("0123456789abcdef")];
		char *end =
			text_hex(text_copy(link, sizeof(link), MAPPED_FILES), start / page * page);
		*end++ = '-';
		*text_hex(end, ROUND_UP(start + segment->p_filesz, page)) = '\0';
		length = SYSCALL(readlinkat, AT_FDCWD, link, path, size - 1);
	}
	if (length <= 0)
		return false;
	path[length] = '\0';
	char *ending = path + time_between(sizeof(DELETED) - 1, (uint64_t)length);
	*is_deleted = text_equal(ending, DELETED);
	if (*is_deleted)
		*ending = '\0';
	return true;
}
