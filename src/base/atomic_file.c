#include "base/atomic_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"

static mode_t new_file_mode(void)
{
	mode_t mask = umask(0);
	umask(mask);
	return DEFFILEMODE & ~mask;
}

static struct error *create_temporary(struct atomic_file *file, mode_t mode)
{
	// In the target's folder, because rename cannot cross file systems.
	int folder_length = (int)(path_base_name(file->target) - file->target);
	char *temporary;
	if (asprintf(&temporary, "%.*s.arcprof-XXXXXX", folder_length, file->target) < 0)
		return error_no_memory();

	file->fd = mkostemp(temporary, O_CLOEXEC);
	if (file->fd < 0) {
		struct error *err = error_from_errno("cannot write %s", file->name);
		free(temporary);
		return err;
	}
	file->owns_fd = true;
	file->temporary = temporary;
	fchmod(file->fd, mode); // Some file systems have no modes; the contents matter more.
	return NULL;
}

struct error *atomic_file_init(struct atomic_file *file, const char *path)
{
	if (!path || strcmp(path, "-") == 0) {
		*file = (struct atomic_file){ .name = "standard output", .fd = STDOUT_FILENO };
		return NULL;
	}
	*file = (struct atomic_file){ .name = path };

	struct stat status;
	bool exists = stat(path, &status) == 0;
	if (exists && !S_ISREG(status.st_mode)) {
		file->fd = open(path, O_WRONLY | O_CLOEXEC);
		file->owns_fd = file->fd >= 0;
		return file->owns_fd ? NULL : error_from_errno("cannot write %s", path);
	}
	file->target = exists ? realpath(path, NULL) : strdup(path);
	if (!file->target)
		return error_from_errno("cannot write %s", path);
	return create_temporary(file, exists ? status.st_mode & ACCESSPERMS : new_file_mode());
}

struct error *atomic_file_commit(struct atomic_file *file)
{
	if (!file->temporary)
		return NULL;
	if (fsync(file->fd) != 0 || rename(file->temporary, file->target) != 0)
		return error_from_errno("cannot write %s", file->name);
	free(file->temporary);
	file->temporary = NULL;
	return NULL;
}

void atomic_file_deinit(struct atomic_file *file)
{
	if (file->owns_fd)
		close(file->fd);
	if (file->temporary)
		unlink(file->temporary);
	free(file->temporary);
	free(file->target);
	*file = (struct atomic_file){ 0 };
}
