#include "util/simd.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

static const char *find_quote_portable(const char *p, const char *end)
{
	const uint64_t ones = 0x0101010101010101;
	for (; end - p >= 8; p += 8) {
		uint64_t word;
		memcpy(&word, p, sizeof(word));
		uint64_t quotes = word ^ ones * '"', slashes = word ^ ones * '\\';
		// Marks each zero byte, and perhaps some after the first.
		uint64_t found =
			(((quotes - ones) & ~quotes) | ((slashes - ones) & ~slashes)) & ones * 0x80;
		if (found)
			return p + __builtin_ctzll(found) / 8;
	}
	while (p < end && *p != '"' && *p != '\\')
		p++;
	return p;
}

static const struct simd portable = { "portable", find_quote_portable };

#if defined(__x86_64__)
#include <immintrin.h>

__attribute__((target("avx2"))) static const char *find_quote_avx2(const char *p, const char *end)
{
	for (; end - p >= 32; p += 32) {
		__m256i bytes = _mm256_loadu_si256((const void *)p);
		unsigned found = (unsigned)_mm256_movemask_epi8(
			_mm256_or_si256(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('"')),
					_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\\'))));
		if (found)
			return p + __builtin_ctz(found);
	}
	return find_quote_portable(p, end);
}

const struct simd *const *simd_variants(void)
{
	static const struct simd avx2 = { "AVX2", find_quote_avx2 };
	static const struct simd *const variants[] = { &avx2, &portable, NULL };
	__builtin_cpu_init();
	return __builtin_cpu_supports("avx2") ? variants : variants + 1;
}
#elif defined(__aarch64__)
#include <arm_neon.h>

static const char *find_quote_neon(const char *p, const char *end)
{
	for (; end - p >= 16; p += 16) {
		uint8x16_t bytes = vld1q_u8((const uint8_t *)p);
		uint8x16_t hits = vorrq_u8(vceqq_u8(bytes, vdupq_n_u8('"')),
					   vceqq_u8(bytes, vdupq_n_u8('\\')));
		// Narrowing leaves four bits for each byte.
		uint64_t found = vget_lane_u64(
			vreinterpret_u64_u8(vshrn_n_u16(vreinterpretq_u16_u8(hits), 4)), 0);
		if (found)
			return p + __builtin_ctzll(found) / 4;
	}
	return find_quote_portable(p, end);
}

const struct simd *const *simd_variants(void)
{
	static const struct simd neon = { "NEON", find_quote_neon };
	static const struct simd *const variants[] = { &neon, &portable, NULL };
	return variants;
}
#else
const struct simd *const *simd_variants(void)
{
	static const struct simd *const variants[] = { &portable, NULL };
	return variants;
}
#endif

struct simd simd;

__attribute__((constructor)) static void choose(void)
{
	simd = *simd_variants()[0];
}
