#include "task/target/host.h"

#include <sys/auxv.h>
#include <sys/utsname.h>

static void add_isa(struct text *text, const char *architecture, const char *keys, int vector_bytes,
		    int vector_registers)
{
	text_printf(text,
		    "llvm -mtriple=%s-linux-gnu -keys=%s -vector_bytes=%d -vector_registers=%d",
		    architecture, keys, vector_bytes, vector_registers);
}

void text_add_host_isa(struct text *text)
{
#if defined(__x86_64__)
	if (__builtin_cpu_supports("avx512f"))
		add_isa(text, "x86_64", "avx512,avx2,x86_64,cpu", 64, 32);
	else if (__builtin_cpu_supports("avx2"))
		add_isa(text, "x86_64", "avx2,x86_64,cpu", 32, 16);
	else
		add_isa(text, "x86_64", "x86_64,cpu", __builtin_cpu_supports("avx") ? 32 : 16, 16);
#elif defined(__aarch64__)
	add_isa(text, "aarch64", "aarch64,arm_cpu,cpu", 16, 32);
#else
	struct utsname system;

	add_isa(text, uname(&system) == 0 ? system.machine : "unknown", "cpu", 16, 16);
#endif
}

bool host_multiplies_bfloat16(void)
{
#if defined(__x86_64__)
	return __builtin_cpu_supports("avx512bf16");
#elif defined(__aarch64__)
	return getauxval(AT_HWCAP2) & HWCAP2_BF16;
#else
	return false;
#endif
}
