#include "util/exact_sum.h"

#include <math.h>
#include <string.h>

#define DIGIT_MASK 0xffffffff
#define LEAST_EXPONENT (-1074)

/** Only the last digit is then negative, or above 32 bits. */
static void carry(struct exact_sum *sum)
{
	for (int i = 0; i + 1 < EXACT_DIGITS; i++) {
		sum->digits[i + 1] += sum->digits[i] >> 32;
		sum->digits[i] &= DIGIT_MASK;
	}
	sum->uncarried = 0;
}

void exact_add(struct exact_sum *sum, double value)
{
	uint64_t bits;
	memcpy(&bits, &value, sizeof(bits));
	unsigned exponent = bits >> 52 & 0x7ff, shift = exponent ? exponent - 1 : 0;
	uint64_t mantissa = (bits & ((1ull << 52) - 1)) | (exponent ? 1ull << 52 : 0);
	unsigned __int128 wide = (unsigned __int128)mantissa << shift % 32;
	for (unsigned i = 0; i < 3; i++, wide >>= 32)
		sum->digits[shift / 32 + i] += (bits >> 63 ? -1 : 1) * (int64_t)(wide & DIGIT_MASK);
	if (++sum->uncarried == 1 << 30)
		carry(sum);
}

void exact_merge(struct exact_sum *into, struct exact_sum from)
{
	carry(&from);
	for (int i = 0; i < EXACT_DIGITS; i++)
		into->digits[i] += from.digits[i];
	carry(into);
}

double exact_mean(struct exact_sum sum, uint64_t count)
{
	carry(&sum);
	int sign = sum.digits[EXACT_DIGITS - 1] < 0 ? -1 : 1;
	for (int i = 0; i < EXACT_DIGITS; i++)
		sum.digits[i] *= sign;
	carry(&sum);
	long double total = 0;
	for (int i = 0; i < EXACT_DIGITS; i++)
		total += ldexpl((long double)sum.digits[i], 32 * i + LEAST_EXPONENT);
	return (double)(sign * total / (long double)count);
}
