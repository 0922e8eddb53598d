// Needs no C library, so it links for any CPU: calls forward and back, a tail call, a call through
// a pointer, and a function that nothing calls.
#define APART __attribute__((noinline))

volatile unsigned port;

APART static void early(unsigned value)
{
	port = value * 0x12345679U;
}

void late(unsigned value);

APART void handle(unsigned value)
{
	early(value);
	late(value + 1);
	port++;
}

APART void relay(unsigned value)
{
	port--;
	handle(value);
}

APART void pointed_at(void)
{
	port = 3;
}

void (*volatile vector)(void) = pointed_at;

void spare(void)
{
	for (unsigned i = 0; i < port; i++)
		port = port * port + (port >> 3) + (port ^ i) * (port | 9) +
		       (port & i) * (port - 2);
}

void reset(void)
{
	for (;;) {
		relay(port);
		vector();
	}
}

APART void late(unsigned value)
{
	early(value ^ 5);
	port++;
}
