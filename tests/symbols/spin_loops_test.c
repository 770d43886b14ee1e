#include "../unit.h"
#include "runtime/shm/code_tables.h"
#include "symbols/spin_loops.h"

#include <string.h>

#define SPINS(machine, code) spins(machine, code, sizeof(code) - 1, sizeof(code) - 1)
// The loop comes first, and then what it calls.
#define SPINS_BY_CALL(machine, loop, callee) \
	spins(machine, loop callee, sizeof(loop callee) - 1, sizeof(loop) - 1)

/** Whether the loop is taken to spin, which must be so for all of its bytes or for none. */
static bool spins(unsigned machine, const char *code, size_t size, size_t loop_size)
{
	uint8_t marks[32] = { 0 };
	struct spin_search search = { machine, (const uint8_t *)code, size, 0, loop_size, marks };
	spin_hints_mark(&search);
	spin_loops_mark(&search);
	assert_null(memchr(marks, marks[0] ? 0 : SPIN_LOOP, loop_size));
	return marks[0];
}

TEST(x86_loops_spin_if_only_another_thread_can_end_them)
{
	// mov eax, [rip+64]; test eax, eax; je top
	assert_true(SPINS(EM_X86_64, "\x8b\x05\x40\x00\x00\x00\x85\xc0\x74\xf6"));
	// pause; cmp qword ptr [rdi+8], rsi; jl top
	assert_true(SPINS(EM_X86_64, "\xf3\x90\x48\x39\x77\x08\x7c\xf8"));
	// mov eax, 1; xchg [rdi], eax; test eax, eax; jne top
	assert_true(SPINS(EM_X86_64, "\xb8\x01\x00\x00\x00\x87\x07\x85\xc0\x75\xf5"));
	// xor eax, eax; lock cmpxchg [rdi], edx; jne top
	assert_true(SPINS(EM_X86_64, "\x31\xc0\xf0\x0f\xb1\x17\x75\xf8"));
	// add rdx, 1; cmp byte ptr [rsp+15], 0; je top
	assert_true(SPINS(EM_X86_64, "\x48\x83\xc2\x01\x80\x7c\x24\x0f\x00\x74\xf5"));
	// mov eax, [rdi]; mov [rbp-20], eax; cmp dword ptr [rbp-20], 0; je top
	assert_true(SPINS(EM_X86_64, "\x8b\x07\x89\x45\xec\x83\x7d\xec\x00\x74\xf5"));
	// mov eax, [rdi]; mov [rdi+8], eax; test eax, eax; je top
	assert_true(SPINS(EM_X86_64, "\x8b\x07\x89\x47\x08\x85\xc0\x74\xf7"));
	// mov rax, [rdi+8]; mov rax, [rax]; mov [rdi+8], rax; test rax, rax; jne top
	assert_false(SPINS(EM_X86_64,
			   "\x48\x8b\x47\x08\x48\x8b\x00\x48\x89\x47\x08\x48\x85\xc0\x75\xf0"));
	// add rax, 1; cmp byte ptr [rdi+rax], 0; jne top
	assert_false(SPINS(EM_X86_64, "\x48\x83\xc0\x01\x80\x3c\x07\x00\x75\xf6"));
	// mov rax, [rax]; test rax, rax; jne top
	assert_false(SPINS(EM_X86_64, "\x48\x8b\x00\x48\x85\xc0\x75\xf8"));
	// add dword ptr [rbp-4], 1; cmp [rbp-4], edi; jl top
	assert_false(SPINS(EM_X86_64, "\x83\x45\xfc\x01\x39\x7d\xfc\x7c\xf7"));
	// lea edx, [rax+3]; lock cmpxchg [rdi], edx; jne top
	assert_false(SPINS(EM_X86_64, "\x8d\x50\x03\xf0\x0f\xb1\x17\x75\xf7"));
	// add eax, 1; cmp eax, [rdi]; jl top
	assert_false(SPINS(EM_X86_64, "\x83\xc0\x01\x3b\x07\x7c\xf9"));
	// imul rax, rax; cmp byte ptr [rdi], 0; je top
	assert_false(SPINS(EM_X86_64, "\x48\x0f\xaf\xc0\x80\x3f\x00\x74\xf7"));
	// lea rax, [rax+rax*2+1]; cmp byte ptr [rdi], 0; je top
	assert_false(SPINS(EM_X86_64, "\x48\x8d\x44\x40\x01\x80\x3f\x00\x74\xf6"));
	// add dword ptr [rbp+8], 1; cmp byte ptr [rdi], 0; je top
	assert_false(SPINS(EM_X86_64, "\x83\x45\x08\x01\x80\x3f\x00\x74\xf7"));
}

// cmp dword ptr [rdi], 0; jne full; xor eax, eax; ret; full: mov [rdi], esi; mov al, 1; ret
#define X86_TAKES "\x83\x3f\x00\x75\x03\x31\xc0\xc3\x89\x37\xb0\x01\xc3"
// ldr w1, [x0]; cbnz w1, full; mov w0, 0; ret; full: str wzr, [x0]; mov w0, 1; ret
#define ARM64_TAKES                                                        \
	"\x01\x00\x40\xb9\x61\x00\x00\x35\x00\x00\x80\x52\xc0\x03\x5f\xd6" \
	"\x1f\x00\x00\xb9\x20\x00\x80\x52\xc0\x03\x5f\xd6"

TEST(a_loop_that_calls_spins_only_if_it_goes_on_after_finding_nothing)
{
	// mov rdi, rbx; call takes; test al, al; je top, and then jne top
	assert_true(SPINS_BY_CALL(EM_X86_64, "\x48\x89\xdf\xe8\x04\x00\x00\x00\x84\xc0\x74\xf4",
				  X86_TAKES));
	assert_false(SPINS_BY_CALL(EM_X86_64, "\x48\x89\xdf\xe8\x04\x00\x00\x00\x84\xc0\x75\xf4",
				   X86_TAKES));
	// inc rbx; mov rdi, rbx; call takes; test al, al; je top
	assert_false(SPINS_BY_CALL(EM_X86_64,
				   "\x48\xff\xc3\x48\x89\xdf\xe8\x04\x00\x00\x00\x84\xc0\x74\xf1",
				   X86_TAKES));
	// mov x0, x19; bl takes; cbz w0, top, and then cbnz
	assert_true(SPINS_BY_CALL(EM_AARCH64, "\xe0\x03\x13\xaa\x02\x00\x00\x94\xc0\xff\xff\x34",
				  ARM64_TAKES));
	assert_false(SPINS_BY_CALL(EM_AARCH64, "\xe0\x03\x13\xaa\x02\x00\x00\x94\xc0\xff\xff\x35",
				   ARM64_TAKES));
}

TEST(of_what_it_calls_only_the_way_without_a_store_looks)
{
	uint8_t marks[sizeof(X86_TAKES) - 1] = { 0 };
	spin_looks_mark(&(struct spin_search){ EM_X86_64, (const uint8_t *)X86_TAKES, sizeof(marks),
					       0, sizeof(marks), marks },
			0);
	for (size_t i = 0; i < sizeof(marks); i++)
		assert_int_equal(marks[i], i < 8 ? SPIN_LOOKS : 0);
}

TEST(so_do_those_of_arm64)
{
	// ldar w0, [x1]; cbz w0, top
	assert_true(SPINS(EM_AARCH64, "\x20\xfc\xdf\x88\xe0\xff\xff\x34"));
	// ldr x2, [x0, 8]; cmp x2, x1; b.lt top
	assert_true(SPINS(EM_AARCH64, "\x02\x04\x40\xf9\x5f\x00\x01\xeb\xcb\xff\xff\x54"));
	// swpal w1, w2, [x0]; tbnz w2, 0, top
	assert_true(SPINS(EM_AARCH64, "\x02\x80\xe1\xb8\xe2\xff\x07\x37"));
	// ldaxr w2, [x0]; stxr w3, w1, [x0]; cbnz w2, top
	assert_true(SPINS(EM_AARCH64, "\x02\xfc\x5f\x88\x01\x7c\x03\x88\xc2\xff\xff\x35"));
	// yield; bl top; cbz w0, top
	assert_true(SPINS(EM_AARCH64, "\x3f\x20\x03\xd5\xff\xff\xff\x97\xc0\xff\xff\x34"));
	// ldrb w1, [x0], 1; cbnz w1, top
	assert_false(SPINS(EM_AARCH64, "\x01\x14\x40\x38\xe1\xff\xff\x35"));
	// ldr x0, [x0]; cbnz x0, top
	assert_false(SPINS(EM_AARCH64, "\x00\x00\x40\xf9\xe0\xff\xff\xb5"));
	// ldr w0, [sp, 12]; add w0, w0, 1; str w0, [sp, 12]; cbnz w0, top
	assert_false(SPINS(EM_AARCH64,
			   "\xe0\x0f\x40\xb9\x00\x04\x00\x11\xe0\x0f\x00\xb9\xa0\xff\xff\x35"));
	// ldxr w2, [x0]; add w2, w2, 1; stxr w3, w2, [x0]; cbnz w3, top
	assert_false(SPINS(EM_AARCH64,
			   "\x02\x7c\x5f\x88\x42\x04\x00\x11\x02\x7c\x03\x88\xa3\xff\xff\x35"));
}

TEST(any_bytes_can_be_searched)
{
	uint64_t seed = 1;
	uint8_t code[64];
	uint8_t marks[sizeof(code) + 1] = { 0 };
	for (int round = 0; round < 20000; round++) {
		for (size_t i = 0; i < sizeof(code); i++)
			code[i] = (uint8_t)random_next(&seed);
		struct spin_search search = { round % 2 ? EM_X86_64 : EM_AARCH64,
					      code,
					      sizeof(code),
					      round % 3 * 8 - 8,
					      sizeof(code),
					      marks };
		spin_hints_mark(&search);
		spin_loops_mark(&search);
		spin_looks_mark(&search, 0);
	}
	assert_false(marks[sizeof(code)]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(x86_loops_spin_if_only_another_thread_can_end_them),
		cmocka_unit_test(a_loop_that_calls_spins_only_if_it_goes_on_after_finding_nothing),
		cmocka_unit_test(of_what_it_calls_only_the_way_without_a_store_looks),
		cmocka_unit_test(so_do_those_of_arm64),
		cmocka_unit_test(any_bytes_can_be_searched),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
