#include "formats/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/scope.h"

// Small enough to be in the cache still when it is read.
enum { BUFFER_SIZE = 64 << 10 };

struct error *trace_stream_init(struct trace_stream *stream, const char *path,
				struct trace_layout layout)
{
	*stream = (struct trace_stream){ .name = path ? path : "standard input", .layout = layout };
	stream->fd = path ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
	if (stream->fd < 0)
		return error_from_errno("%s", stream->name);
	stream->owns_fd = path != NULL;
	stream->buffer = malloc(BUFFER_SIZE);
	return stream->buffer ? NULL : error_no_memory();
}

void trace_stream_deinit(struct trace_stream *stream)
{
	if (stream->owns_fd)
		close(stream->fd);
	free(stream->buffer);
}

static void keep_sample(struct trace_stream *stream, const uint8_t *bytes, size_t length)
{
	length = MIN(length, TRACE_SAMPLE_SIZE - stream->sample_size);
	memcpy(stream->sample + stream->sample_size, bytes, length);
	stream->sample_size += length;
}

struct error *trace_stream_next(struct trace_stream *stream, const uint8_t **words, size_t *count)
{
	size_t word_size = stream->layout.abi.word_size;
	size_t size = stream->spare;
	memmove(stream->buffer, stream->buffer + stream->given, size);
	while (size < word_size) {
		ssize_t got = read(stream->fd, stream->buffer + size, BUFFER_SIZE - size);
		if (got < 0 && errno == EINTR)
			continue;
		if (got < 0)
			return error_from_errno("%s", stream->name);
		if (!got)
			break;
		keep_sample(stream, stream->buffer + size, (size_t)got);
		size += (size_t)got;
	}
	*words = stream->buffer;
	*count = size / word_size;
	stream->spare = size % word_size;
	stream->given = size - stream->spare;
	stream->words += *count;
	return NULL;
}
