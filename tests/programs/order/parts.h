#ifndef PARTS_H
#define PARTS_H

#if __has_attribute(noipa)
#define APART __attribute__((noipa))
#else
#define APART __attribute__((noinline))
#endif

// Two pages of code.
#define NEVER_RUN(name)                 \
	void name(void);                \
	APART void name(void)           \
	{                               \
		__asm__(".space 8192"); \
	}

int marked_hot(int value);
int marked_cold(int value);
int with_cold_part(int value);
int from_cxx(int value);

#endif
