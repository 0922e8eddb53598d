// Indexes a program that has no `.eh_frame_hdr`. Only its file says where `.eh_frame` is.
#include <elf.h>
#include <fcntl.h>

#include "runtime/core/text.h"
#include "runtime/unwind/cfi.h"

enum { SHORTEST_ENTRY = 16 };

static bool read_at(long fd, void *to, size_t size, uint64_t offset)
{
	return SYSCALL(pread64, fd, to, size, offset) == (long)size;
}

static bool read_section(long fd, const Elf64_Ehdr *file, unsigned number, Elf64_Shdr *out)
{
	return read_at(fd, out, sizeof(*out), file->e_shoff + number * sizeof(*out));
}

static bool find_section(long fd, Elf64_Shdr *out)
{
	Elf64_Ehdr file = { 0 };
	Elf64_Shdr names = { 0 };
	if (!read_at(fd, &file, sizeof(file), 0) ||
	    !read_section(fd, &file, file.e_shstrndx, &names))
		return false;
	for (unsigned i = 0; i < file.e_shnum && read_section(fd, &file, i, out); i++) {
		char name[sizeof(".eh_frame")] = "";
		if (read_at(fd, name, sizeof(name), names.sh_offset + out->sh_name) &&
		    text_equal(name, ".eh_frame"))
			return true;
	}
	return false;
}

static void sift_down(struct cfi_row *rows, size_t parent, size_t count)
{
	struct cfi_row moved = rows[parent];
	for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
		child += child + 1 < count && rows[child + 1].start > rows[child].start;
		if (rows[child].start <= moved.start)
			break;
		rows[parent] = rows[child];
	}
	rows[parent] = moved;
}

// `qsort` would call `malloc`.
static void heap_sort(struct cfi_row *rows, size_t count)
{
	for (size_t i = count / 2; i--;)
		sift_down(rows, i, count);
	while (count > 1) {
		struct cfi_row greatest = rows[0];
		rows[0] = rows[--count];
		rows[count] = greatest;
		sift_down(rows, 0, count);
	}
}

static struct cfi_index index_section(struct peek *peek, uint64_t start, uint64_t size)
{
	uint64_t most = size / SHORTEST_ENTRY;
	struct cfi_row *rows = system_allocate(most * sizeof(*rows));
	struct cfi_index index = { .base = start, .rows = rows };
	if (!rows || !peek_is_readable(peek, start, size))
		return index;
	struct bytes in = { (const uint8_t *)start, (const uint8_t *)(start + size), false };
	while (in.next < in.end && index.count < most) {
		uint64_t address = (uint64_t)in.next;
		struct cfi_entry entry;
		bytes_take(&in, bytes_unsigned(&in, 4));
		if (cfi_entry_at(peek, address, &entry) && entry.size)
			rows[index.count++] = (struct cfi_row){ (int32_t)(entry.start - start),
								(int32_t)(address - start) };
	}
	heap_sort(rows, index.count);
	return index;
}

struct cfi_index cfi_index_program(struct peek *peek, uint64_t bias)
{
	long fd = SYSCALL(openat, AT_FDCWD, "/proc/self/exe", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return (struct cfi_index){ 0 };
	Elf64_Shdr section = { 0 };
	bool is_found = find_section(fd, &section);
	SYSCALL(close, fd);
	return is_found ? index_section(peek, bias + section.sh_addr, section.sh_size)
			: (struct cfi_index){ 0 };
}
