#include "measure/backends/cpu/flush.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define SMALLEST_LINE 32

#if defined(__x86_64__)
#include <cpuid.h>

/* Asked once: under a hypervisor, cpuid traps. */
static bool has_clflushopt(void)
{
	static int known = -1;
	unsigned eax, ebx = 0, ecx, edx;

	if (known < 0)
		known = __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && (ebx & bit_CLFLUSHOPT);
	return known;
}

#define INSTRUCTION "clflush"

void flush_lines(const void *start, size_t bytes)
{
	const char *end = (const char *)start + bytes;
	bool unordered = has_clflushopt();

	__asm__ volatile("mfence" ::: "memory");
	for (const char *line = (const char *)start - (uintptr_t)start % 64; line < end;
	     line += 64) {
		if (unordered)
			__asm__ volatile("clflushopt (%0)" ::"r"(line) : "memory");
		else
			__asm__ volatile("clflush (%0)" ::"r"(line) : "memory");
	}
	__asm__ volatile("mfence; lfence" ::: "memory");
}

#elif defined(__aarch64__)

#define INSTRUCTION "dc-civac"

void flush_lines(const void *start, size_t bytes)
{
	const char *end = (const char *)start + bytes;
	uint64_t cache_type, size;

	__asm__ volatile("mrs %0, ctr_el0" : "=r"(cache_type));
	size = 4U << (cache_type >> 16 & 0xf);
	for (const char *line = (const char *)start - (uintptr_t)start % size; line < end;
	     line += size)
		__asm__ volatile("dc civac, %0" ::"r"(line) : "memory");
	__asm__ volatile("dsb sy; isb" ::: "memory");
}

#else

#define INSTRUCTION FLUSH_BY_EVICTION

void flush_lines(const void *start, size_t bytes)
{
	(void)start, (void)bytes;
	abort();
}

#endif

const char *flush_method(void)
{
	const char *asked = getenv("AUTOTUNE_FLUSH");

	return asked && strcmp(asked, FLUSH_BY_EVICTION) == 0 ? FLUSH_BY_EVICTION : INSTRUCTION;
}

/* Reading leaves clean lines, so the timed call does not pay for writing ours back. */
void flush_by_eviction(const void *eviction_buffer, size_t bytes)
{
	for (size_t i = 0; i < bytes; i += SMALLEST_LINE)
		(void)((const volatile char *)eviction_buffer)[i];
}
