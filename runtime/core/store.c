#include "runtime/core/store.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/core/text.h"

enum {
	FIRST_SLAB = 256, // Most of thousands of short threads need no more.
	LARGEST_SLAB = 64 << 10,
	GROWTH = 64 << 10,
	FIRST_VIEW = 8 << 20,
	VIEWS = 13, // Each is twice the last, up to RECORDING_MOST_BYTES.
};

struct recording_header *store_header;

static char path[PATH_MAX];
static struct stat identity;
static uint8_t *views[VIEWS]; // Mappings from the start of the file. They are never removed.

static size_t view_size(unsigned view)
{
	return (size_t)FIRST_VIEW << view;
}

static long open_file(struct stat *status)
{
	long fd = SYSCALL(openat, AT_FDCWD, path, O_RDWR | O_APPEND | O_CLOEXEC | O_NOFOLLOW);
	if (fd < 0 || SYSCALL(fstat, fd, status) == 0)
		return fd;
	SYSCALL(close, fd);
	return -1;
}

// By now the name may be another file's.
static long reopen_file(void)
{
	struct stat status = { 0 };
	long fd = open_file(&status);
	if (fd < 0 || (status.st_dev == identity.st_dev && status.st_ino == identity.st_ino))
		return fd;
	SYSCALL(close, fd);
	return -1;
}

static uint8_t *map_file(long fd, unsigned view)
{
	return system_pointer(
		SYSCALL(mmap, NULL, view_size(view), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0));
}

static bool is_joinable(const struct recording_header *header)
{
	char boot_id[sizeof(header->boot_id)];
	if (!text_after(header->magic, RECORDING_MAGIC) || header->version != RECORDING_VERSION ||
	    LOAD(header->is_closed))
		return false;
	return !header->boot_id[0] ||
	       !system_read_text(RECORDING_BOOT_ID, boot_id, sizeof(boot_id)) ||
	       text_equal(header->boot_id, boot_id);
}

bool store_open(const char *recording)
{
	text_copy(path, sizeof(path), recording);
	long fd = open_file(&identity);
	if (fd < 0)
		return false;
	// The file will hold pointers that this process follows, so nobody else may write to it.
	if (identity.st_uid == (uid_t)SYSCALL(geteuid) &&
	    identity.st_size >= RECORDING_HEADER_SIZE) {
		// The lock lasts as long as the mapping, and tells `record` who is still running.
		SYSCALL(flock, fd, LOCK_SH | LOCK_NB);
		views[0] = map_file(fd, 0);
	}
	SYSCALL(close, fd);
	if (views[0] && is_joinable((struct recording_header *)views[0]))
		store_header = (struct recording_header *)views[0];
	else if (views[0])
		SYSCALL(munmap, views[0], view_size(0));
	return store_header;
}

// A write past the limit would raise SIGXFSZ. Others may be appending too, hence the margin.
static bool is_within_limit(uint64_t size)
{
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };
	SYSCALL(prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
	return size + UINT64_C(4) * GROWTH < limit.rlim_cur;
}

// Only written pages are touched, since a hole on a full disk gives SIGBUS. Appending needs no
// lock, and works where `fallocate` does not.
static bool back_file(uint64_t end)
{
	static char zeros[GROWTH];
	if (end <= LOAD(store_header->backed))
		return true;
	long fd = reopen_file();
	if (fd < 0)
		return false;
	long size;
	while ((size = SYSCALL(lseek, fd, 0, SEEK_END)) >= 0 && (uint64_t)size < end)
		if (!is_within_limit((uint64_t)size) || SYSCALL(write, fd, zeros, GROWTH) <= 0)
			break;
	SYSCALL(close, fd);
	uint64_t backed = LOAD(store_header->backed);
	while (size > 0 && backed < (uint64_t)size &&
	       !SWAP_IF(store_header->backed, backed, (uint64_t)size))
		;
	return end <= LOAD(store_header->backed);
}

static uint8_t *view_up_to(uint64_t end)
{
	unsigned view = 0;
	while (view_size(view) < end)
		view++;
	uint8_t *known = LOAD(views[view]);
	if (known)
		return known;

	uint8_t *made;
	long fd = reopen_file();
	if (fd >= 0) {
		made = map_file(fd, view);
		SYSCALL(close, fd);
	} else {
		// After `chroot` or `setuid`, a shared mapping can still be duplicated.
		made = system_pointer(
			SYSCALL(mremap, views[0], 0, view_size(view), MREMAP_MAYMOVE));
	}
	if (!made || SWAP_IF(views[view], known, made))
		return made;
	SYSCALL(munmap, made, view_size(view));
	return known;
}

static bool add_slab(struct writer *writer, size_t record_size)
{
	size_t size = writer->slab ? MIN(2 * writer->slab->size, LARGEST_SLAB) : FIRST_SLAB;
	size = MAX(size, ROUND_UP(sizeof(*writer->slab) + record_size, RECORDING_SLAB_ALIGNMENT));
	uint64_t offset = LOAD(store_header->allocated);
	uint8_t *view;
	do {
		uint64_t end = offset + size;
		if (end > RECORDING_MOST_BYTES || !back_file(end))
			return false;
		view = view_up_to(end);
	} while (view && !SWAP_IF(store_header->allocated, offset, offset + size));
	if (!view)
		return false;

	writer->slab = (struct recording_slab *)(view + offset);
	writer->slab_offset = offset;
	writer->slab->size = (uint32_t)size;
	writer->slab->used = sizeof(*writer->slab);
	writer->slab->thread = writer->thread;
	STORE(writer->slab->magic, RECORDING_SLAB_MAGIC);
	return true;
}

static struct recording_head *next_record(const struct writer *writer)
{
	return (struct recording_head *)((uint8_t *)writer->slab + writer->slab->used);
}

void *store_reserve(struct writer *writer, enum recording_kind kind, size_t size)
{
	size = ROUND_UP(size, RECORDING_WORD);
	if (writer->is_full)
		return NULL;
	if (!writer->slab || size > writer->slab->size - writer->slab->used) {
		bool is_closed = LOAD(store_header->is_closed);
		writer->is_full = is_closed || !add_slab(writer, size);
		if (writer->is_full && !is_closed)
			store_trouble(TROUBLE_NO_SPACE);
		if (writer->is_full)
			return NULL;
	}
	struct recording_head *head = next_record(writer);
	*head = (struct recording_head){ (uint16_t)kind, (uint16_t)(size / RECORDING_WORD) };
	return head;
}

uint32_t store_commit(struct writer *writer)
{
	uint32_t used = writer->slab->used;
	__atomic_store_n(&writer->slab->used,
			 used + next_record(writer)->words * 1U * RECORDING_WORD, __ATOMIC_RELEASE);
	return (uint32_t)((writer->slab_offset + used) / RECORDING_WORD);
}

uint32_t store_id(const void *record)
{
	for (unsigned view = 0; view < VIEWS; view++) {
		uintptr_t start = (uintptr_t)LOAD(views[view]);
		if (start && (uintptr_t)record - start < view_size(view))
			return (uint32_t)(((uintptr_t)record - start) / RECORDING_WORD);
	}
	return 0;
}
