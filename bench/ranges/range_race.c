/* range-race gemm|kernel N ELEMENTS FIRST.so SECOND.so: times two builds of a kernel in turns. */
#include <dlfcn.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/random.h"
#include "bench/common/race.h"

#define PAGE_BYTES 4096
#define SECONDS 0.6

static size_t size;
static uint32_t *buffers[3];

static void run_gemm(void *entry)
{
	((void (*)(const void *, const void *, void *))entry)(buffers[0], buffers[1], buffers[2]);
}

static void run_kernel(void *entry)
{
	((void (*)(size_t, const void *, void *))entry)(size, buffers[0], buffers[2]);
}

/* Keys of 24 bits, which for gemm become floats from 1 to 4. */
static void fill_buffers(size_t count, bool as_floats)
{
	struct random random = { 1 };

	for (size_t i = 0; i < ARRAY_SIZE(buffers); i++) {
		buffers[i] = or_exit(aligned_alloc(PAGE_BYTES, roundup(4 * count, PAGE_BYTES)));
		for (size_t j = 0; j < count; j++)
			buffers[i][j] = (uint32_t)random_below(&random, 1 << 24) +
					(as_floats ? 0x3f800000 : 0);
	}
}

int main(int argc, char **argv)
{
	struct race race = { .operations = 1e6, .wanted_seconds = SECONDS };

	if (argc != 6)
		return fputs("usage: range-race gemm|kernel N ELEMENTS FIRST.so SECOND.so\n",
			     stderr),
		       2;
	size = strtoul(argv[2], NULL, 10);
	fill_buffers(strtoul(argv[3], NULL, 10), streq(argv[1], "gemm"));
	for (int i = 4; i < argc; i++) {
		struct runner *runner = &race.runners[race.count++];
		void *library = dlopen(argv[i], RTLD_NOW);

		runner->context = library ? dlsym(library, argv[1]) : NULL;
		if (!runner->context)
			return fprintf(stderr, "%s\n", dlerror()), 1;
		runner->run = streq(argv[1], "gemm") ? run_gemm : run_kernel;
		snprintf(runner->name, sizeof(runner->name), "%s", argv[i]);
	}
	stay_on_one_core();
	race_run(&race);
	return 0;
}
