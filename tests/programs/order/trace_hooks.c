// Writes a raw trace of whole pointers to the file "calls", and prints the load address.
#include <stdio.h>

#define UNTRACED __attribute__((no_instrument_function))

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the toolchain's names.
extern char __executable_start[];
void __cyg_profile_func_enter(void *function, void *site);
void __cyg_profile_func_exit(void *function, void *site);

static FILE *trace;

UNTRACED __attribute__((constructor)) static void begin(void)
{
	trace = fopen("calls", "wb");
	printf("%p\n", (void *)__executable_start);
}

UNTRACED void __cyg_profile_func_enter(void *function, void *site)
{
	(void)site;
	fwrite(&function, sizeof(function), 1, trace);
}

UNTRACED void __cyg_profile_func_exit(void *function, void *site)
{
	(void)function;
	fwrite(&site, sizeof(site), 1, trace);
}
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)
