#include <stdlib.h>

#include "ledger.h"

volatile unsigned balance;

void odd(unsigned n);

__attribute__((noinline)) void even(unsigned n) // NOLINT(misc-no-recursion): on purpose
{
	if (n)
		odd(n - 1);
	balance++;
}

__attribute__((noinline)) void odd(unsigned n) // NOLINT(misc-no-recursion): on purpose
{
	debit(n);
	if (n)
		even(n - 1);
	balance++;
}

__attribute__((noinline)) static void audit(unsigned depth) // NOLINT(misc-no-recursion): on purpose
{
	if (depth)
		audit(depth - 1);
	spin(depth);
	balance++;
}

// The call of this function is the last instruction of its caller.
__attribute__((noinline, noreturn)) void leave(void)
{
	exit(0);
}

__attribute__((noinline, noreturn)) void close_books(void)
{
	balance = 0;
	leave();
}

void unused(void)
{
	balance = 1;
}

int main(void)
{
	void (*volatile pay)(unsigned) = credit;
	for (unsigned i = 0; i < 10; i++) {
		even(6);
		audit(4);
		pay(i);
	}
	close_books();
}
