#include "cli/shrinking.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <unistd.h>

#include "cli/command.h"

// A handler may not use stdio, so lines are read a byte at a time. They are few.
static bool read_line(int fd, char *line, size_t size)
{
	size_t length = 0;
	for (char c; read(fd, &c, 1) == 1;) {
		line[length] = '\0';
		if (c == '\n')
			return true;
		if (length + 1 < size)
			line[length++] = (char)((unsigned char)c < ' ' ? '?' : c);
	}
	return false;
}

static uintptr_t read_hex(const char **text)
{
	static const char digits[] = "0123456789abcdef";
	uintptr_t value = 0;
	for (const char *digit; **text && (digit = strchr(digits, **text)); ++*text)
		value = value << 4 | (uintptr_t)(digit - digits);
	*text += **text != '\0';
	return value;
}

static const char *file_at(uintptr_t address, char *line, size_t size)
{
	const char *path = NULL;
	int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
	while (!path && read_line(fd, line, size)) {
		const char *rest = line;
		uintptr_t start = read_hex(&rest);
		if (start <= address && address < read_hex(&rest))
			path = strchr(rest, '/');
	}
	close(fd);
	return path ? path : "an input";
}

static void report_and_exit(int signal_number, siginfo_t *info, void *context)
{
	(void)context;
	if (info->si_code != BUS_ADRERR) {
		signal(signal_number, SIG_DFL);
		raise(signal_number);
		return;
	}
	char line[PATH_MAX + 128];
	const char *parts[] = {
		"arcprof: ", file_at((uintptr_t)info->si_addr, line, sizeof(line)),
		": the file shrank, or its disk failed, while it was read; try again "
		"when nothing is writing it\n"
	};
	for (size_t i = 0;
	     i < COUNT_OF(parts) && write(STDERR_FILENO, parts[i], strlen(parts[i])) > 0; i++)
		continue;
	_exit(EXIT_BAD_INPUT);
}

void shrinking_catch(void)
{
	struct sigaction action = { .sa_sigaction = report_and_exit, .sa_flags = SA_SIGINFO };
	sigaction(SIGBUS, &action, NULL);
}
