// Runs a copy of a function from anonymous memory, names it as a JIT compiler does in the current
// folder, and prints its process id.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CODE_SIZE = 256 };

static void model(long rounds)
{
	for (volatile long i = 0; i < rounds; i++)
		continue;
}

int main(void)
{
	char *code = mmap(NULL, CODE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char name[32];
	snprintf(name, sizeof(name), "perf-%d.map", getpid());
	FILE *map = code == MAP_FAILED ? NULL : fopen(name, "w");
	if (!map)
		return 1;
	memcpy(code, (const void *)model, CODE_SIZE);
	__builtin___clear_cache(code, code + CODE_SIZE);
	fprintf(map, "%lx %x JS:*spin a.js:1\n", (unsigned long)code, CODE_SIZE);
	fclose(map);
	((void (*)(long))code)(30000000);
	printf("%d\n", getpid());
	return 0;
}
