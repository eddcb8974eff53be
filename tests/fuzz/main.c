/* The libFuzzer driver. FUZZ_TARGET names the target, and FUZZ_CPU_SECONDS may end the run. */
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t count, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t count, size_t room);

static const struct fuzz_target *target;
static struct text seeds;
static double cpu_seconds = INFINITY;

void fuzz_fail(const char *file, int line, const char *claim)
{
	fprintf(stderr, "%s:%d: ERROR: untrue: %s\nThe last message: %s\n", file, line, claim,
		fuzz_error.message);
	abort();
}

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
	const char *name = env_value("FUZZ_TARGET");

	(void)argc, (void)argv;
	for (size_t i = 0; name && i < fuzz_target_count; i++)
		if (streq(fuzz_targets[i].name, name))
			target = &fuzz_targets[i];
	if (!target) {
		fputs("FUZZ_TARGET must name a target; see docs/fuzzing.md\n", stderr);
		exit(2);
	}
	read_seeds(target, &seeds);
	if (env_value("FUZZ_CPU_SECONDS"))
		must(parse_real(env_value("FUZZ_CPU_SECONDS"), &cpu_seconds));
	return 0;
}

/* With no room to spare, so that a read past the end is seen. */
static struct text copy_of(const uint8_t *bytes, size_t count)
{
	struct text copy = { .data = calloc(count + 1, 1), .length = count, .capacity = count + 1 };

	must(copy.data);
	memcpy(copy.data, bytes, count);
	return copy;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count)
{
	autotext input = copy_of(bytes, count);

	target->run(&input);
	/* libFuzzer's own limit counts wall time. On this signal it ends in good order. */
	if ((double)clock() / CLOCKS_PER_SEC >= cpu_seconds)
		raise(SIGUSR1);
	return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t count, size_t room, unsigned seed)
{
	struct random random = { seed };
	autotext input = copy_of(bytes, count);
	autotext mutant = { 0 };

	if (random_below(&random, 2) == 0)
		return LLVMFuzzerMutate(bytes, count, room);
	text_add_mutant(&mutant, &input, &seeds, &random);
	count = MIN(mutant.length, room);
	memcpy(bytes, text_string(&mutant), count);
	return count;
}
