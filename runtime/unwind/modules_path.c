// Reads /proc/self/maps, whose lines are "START-END MODE OFFSET DEVICE INODE   PATH".
#include <fcntl.h>
#include <limits.h>

#include "runtime/core/text.h"
#include "runtime/unwind/modules.h"

#define DELETED " (deleted)"

struct lines {
	long fd;
	long next, size;
	char buffer[2048];
};

// A line that is too long is cut.
static bool next_line(struct lines *in, char *line, size_t size)
{
	for (size_t length = 0;;) {
		if (in->next == in->size) {
			in->next = 0;
			in->size = SYSCALL(read, in->fd, in->buffer, sizeof(in->buffer));
			if (in->size <= 0)
				return false;
		}
		char c = in->buffer[in->next++];
		if (c == '\n') {
			line[length] = '\0';
			return true;
		}
		line[length] = c;
		length += length + 1 < size;
	}
}

static bool take_path(const char *rest, char *path, size_t size, bool *is_deleted)
{
	while (*rest && *rest != '/')
		rest++;
	size_t length = 0;
	while (*rest && length + 1 < size && !text_equal(rest, DELETED)) {
		const char *after_newline = text_after(rest, "\\012");
		path[length++] = (char)(after_newline ? '\n' : *rest);
		rest = after_newline ? after_newline : rest + 1;
	}
	path[length] = '\0';
	*is_deleted = *rest;
	return length;
}

bool modules_mapped_path(uint64_t address, char *path, size_t size, bool *is_deleted)
{
	struct lines in = { 0 };
	in.fd = SYSCALL(openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
	if (in.fd < 0)
		return false;
	char line[PATH_MAX + 128];
	bool is_found = false;
	while (next_line(&in, line, sizeof(line))) {
		const char *rest = line;
		if (text_number(&rest, 16) > address || *rest++ != '-')
			break;
		if (text_number(&rest, 16) > address) {
			is_found = take_path(rest, path, size, is_deleted);
			break;
		}
	}
	SYSCALL(close, in.fd);
	return is_found;
}
