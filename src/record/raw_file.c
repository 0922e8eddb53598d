#include "record/raw_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "record/clocks.h"

enum { GROWTH = 64 << 10, FIRST_ROOM = 64 << 10, ROOM = 1 << 20 };

_Static_assert(sizeof(struct recording_header) <= RECORDING_HEADER_SIZE, "the header must fit");

static void describe_run(struct recording_header *header, char *const *command)
{
	memcpy(header->magic, RECORDING_MAGIC, sizeof(header->magic));
	header->version = RECORDING_VERSION;
	header->start = clocks_now(CLOCK_REALTIME);
	header->allocated = header->backed = RECORDING_HEADER_SIZE;
	gethostname(header->host, sizeof(header->host) - 1);
	size_t used = 0;
	for (size_t i = 0; command[i] && used < sizeof(header->command); i++)
		used += (size_t)snprintf(header->command + used, sizeof(header->command) - used,
					 "%s%s", i ? " " : "", command[i]);
	int fd = open(RECORDING_BOOT_ID, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return;
	if (read(fd, header->boot_id, sizeof(header->boot_id) - 1) < 0)
		header->boot_id[0] = '\0';
	close(fd);
}

// Where a page is copied on each write, a full disk could fault a page that was already there.
static void forbid_copy_on_write(int fd)
{
	int flags;
	if (ioctl(fd, FS_IOC_GETFLAGS, &flags) == 0) {
		flags |= FS_NOCOW_FL;
		ioctl(fd, FS_IOC_SETFLAGS, &flags);
	}
}

// It only ever appends, as the runtime does, so neither needs a lock.
static void make_room(const struct raw_file *file, uint64_t room)
{
	static const char zeros[GROWTH];
	uint64_t wanted = __atomic_load_n(&file->header->allocated, __ATOMIC_SEQ_CST) + room;
	uint64_t backed = __atomic_load_n(&file->header->backed, __ATOMIC_SEQ_CST);
	if (backed >= wanted)
		return;
	off_t size;
	while ((size = lseek(file->fd, 0, SEEK_END)) >= 0 && (uint64_t)size < wanted &&
	       write(file->fd, zeros, sizeof(zeros)) > 0)
		;
	while (size > 0 && backed < (uint64_t)size &&
	       !__atomic_compare_exchange_n(&file->header->backed, &backed, (uint64_t)size, false,
					    __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
		;
}

static struct error *map_header(struct raw_file *file, const struct recording_header *header)
{
	char page[RECORDING_HEADER_SIZE] = { 0 };
	memcpy(page, header, sizeof(*header));
	for (size_t done = 0; done < sizeof(page);) {
		ssize_t written = write(file->fd, page + done, sizeof(page) - done);
		if (written < 0)
			return error_from_errno("cannot write %s", file->path);
		done += (size_t)written;
	}
	void *mapping = mmap(NULL, sizeof(page), PROT_READ | PROT_WRITE, MAP_SHARED, file->fd, 0);
	if (mapping == MAP_FAILED)
		return error_from_errno("cannot map %s; name a file on a local disk with -o",
					file->path);
	file->header = mapping;
	return NULL;
}

struct error *raw_file_create(struct arena *arena, const char *folder,
			      const struct recording_header *settings, char *const *command,
			      struct raw_file *out)
{
	AUTO(free) char *absolute = realpath(folder, NULL);
	if (!absolute)
		return error_from_errno("cannot write in %s", folder);
	uint64_t random;
	if (getrandom(&random, sizeof(random), 0) != sizeof(random))
		return error_from_errno("cannot choose a name for the recording");
	const char *path;
	TRY(arena_format(arena, &path, "%s/arcprof-%016" PRIx64 ".raw", absolute, random));
	out->fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
	if (out->fd < 0)
		return error_from_errno("cannot write in %s", absolute);
	out->path = path;
	fchmod(out->fd, S_IRUSR | S_IWUSR); // Whatever the umask.
	forbid_copy_on_write(out->fd);

	struct recording_header header = *settings;
	describe_run(&header, command);
	TRY(map_header(out, &header));
	make_room(out, FIRST_ROOM);
	return NULL;
}

void raw_file_keep_ahead(const struct raw_file *file)
{
	make_room(file, ROOM);
}

void raw_file_finish(const struct raw_file *file, uint64_t duration, uint64_t kernel_cpu)
{
	__atomic_store_n(&file->header->is_closed, true, __ATOMIC_SEQ_CST);
	file->header->duration = MAX(duration, 1);
	file->header->kernel_cpu = kernel_cpu;
	// Each process holds a shared lock for as long as it has the file mapped.
	if (flock(file->fd, LOCK_EX | LOCK_NB) != 0) {
		if (errno == EWOULDBLOCK)
			__atomic_fetch_or(&file->header->troubles, TROUBLE_STILL_RUNNING,
					  __ATOMIC_SEQ_CST);
		return;
	}
	// The spare room may be all that the disk has for the profile.
	uint64_t used = file->header->allocated;
	if (used >= RECORDING_HEADER_SIZE && used < file->header->backed &&
	    ftruncate(file->fd, (off_t)used) == 0)
		file->header->backed = used;
}

struct error *raw_file_readable_path(const struct raw_file *file, struct arena *arena,
				     const char **out)
{
	TRY(arena_format(arena, out, "/proc/self/fd/%d", file->fd));
	if (path_same_file(*out, file->path) || !path_is_file(*out))
		*out = file->path;
	return NULL;
}

void raw_file_deinit(struct raw_file *file)
{
	if (!file->path)
		return;
	if (!file->is_kept)
		unlink(file->path);
	if (file->header)
		munmap(file->header, RECORDING_HEADER_SIZE);
	close(file->fd);
}
