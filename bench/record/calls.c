/* The one function that is built with -finstrument-functions. */
void traced_call(void);

void traced_call(void)
{
	__asm__ volatile("");
}
