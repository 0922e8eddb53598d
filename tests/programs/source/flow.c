// Every kind of control flow, for comparing line counts with gcov's.
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

static long total;
static jmp_buf escape;

static void add(long amount)
{
	total += amount;
}

static int never_called(int n)
{
	add(n);
	return n * 2;
}

static void loops(int n)
{
	for (int i = 0; i < n; i++) {
		for (int j = 0; j < i; j++)
			add(j);
		add(1);
	}
	int left = n;
	while (left > 0) {
		left -= 3;
	}
	do {
		left += 2;
	} while (left < n);
}

static int branches(int n)
{
	int result = 0;
	if (n % 3 == 0) {
		result = 1;
	} else if (n % 3 == 1) {
		result = 2;
		add(result);
	} else {
		result = 3;
	}
	if (n > 1000)
		result = never_called(n);
	if (n % 2 && n % 5)
		return result;
	result += n > 20 ? 4 : 5;
	return result + 1;
}

static void dense_switch(int n)
{
	switch (n % 8) {
	case 0:
		add(10);
		break;
	case 1:
	case 2:
		add(20);
		// fall through
	case 3:
		add(30);
		break;
	case 4:
		break;
	case 5:
		add(50);
		return;
	case 9:
		add(90);
		break;
	default:
		add(70);
	}
	add(2);
}

static void jumps(int n)
{
	for (int i = 0;; i++) {
		if (i % 4 == 1)
			continue;
		if (i > n)
			break;
		if (i == 17)
			goto out;
		add(i);
	}
	add(3);
out:
	add(4);
}

static void leave_if_odd(int n)
{
	if (n % 2)
		longjmp(escape, 1);
}

static void leaps(int n)
{
	if (setjmp(escape))
		return;
	leave_if_odd(n);
}

// NOLINTNEXTLINE(misc-no-recursion)
static int depth(int n)
{
	if (n == 0)
		return 0;
	return depth(n - 1) + 1;
}

int main(int argc, char **argv)
{
	int rounds = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 37;
	for (int i = 0; i < rounds; i++) {
		loops(i);
		add(branches(i));
		dense_switch(i);
		jumps(i);
		leaps(i);
	}
	add(depth(rounds));
	printf("%ld\n", total);
	return 0;
}
