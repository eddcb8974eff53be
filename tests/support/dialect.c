#include "tests/support/dialect.h"

#include "base/digest.h"
#include "tests/support/cards.h"
#include "tests/support/compiling.h"
#include "tests/support/in_process.h"

#define COUNTING_SPIN                                                   \
	"static unsigned spin(unsigned long milliseconds)\n"            \
	"{\n"                                                           \
	"\tvolatile unsigned state = 0;\n"                              \
	"\tfor (unsigned long i = 0; i < 200000 * milliseconds; i++)\n" \
	"\t\tstate = 1000000007u / (state % 997 + 1);\n"                \
	"\treturn state;\n"                                             \
	"}\n"
#define CLOCKED_SPIN                                                                         \
	"static __device__ unsigned spin(unsigned long milliseconds)\n"                      \
	"{\n"                                                                                \
	"\tfor (long long start = clock64(); clock64() - start < 2000000 * milliseconds;)\n" \
	"\t\t;\n"                                                                            \
	"\treturn 0;\n"                                                                      \
	"}\n"
#define ONE_WORK_ITEM "'global': [1], 'local': [1], "

static const struct dialect {
	const char *backend;
	bool only_on_request;
	const char *fields;
	const char *prelude;
} dialects[] = {
	{ "cpu", false, "",
	  "#define KERNEL\n#define GLOBAL\n#define HELPER static\n" COUNTING_SPIN },
#ifdef HAVE_OPENCL
	{ "opencl", false, ONE_WORK_ITEM,
	  "#define KERNEL kernel\n#define GLOBAL global\n#define HELPER static\n" COUNTING_SPIN },
#endif
	{ "cuda", true, ONE_WORK_ITEM,
	  "#define KERNEL __global__\n#define GLOBAL\n#define HELPER static "
	  "__device__\n" CLOCKED_SPIN },
};

static const char common_prelude[] =
	"#define BREAK_MEMORY() (*(GLOBAL volatile int *)(8 + (unsigned long)spin(0)) = 1)\n";

static const struct dialect *current = dialects;

static int run_on_current_backend(const struct CMUnitTest *tests, size_t count)
{
	print_message("On the %s back end:\n", current->backend);
	return _cmocka_run_group_tests(current->backend, tests, count, NULL, NULL);
}

int run_on_every_backend(const struct CMUnitTest *tests, size_t count)
{
	const char *requested = env_value("TEST_BACKEND");
	int failures = 0;

	for (current = dialects; current < dialects + ARRAY_SIZE(dialects); current++) {
		if (requested && streq(requested, current->backend))
			exit(run_on_current_backend(tests, count));
		if (!requested && !current->only_on_request)
			failures += run_on_current_backend(tests, count);
	}
	if (requested)
		print_error("TEST_BACKEND: this build has no back end '%s'\n", requested);
	return failures + (requested != NULL);
}

const char *current_backend(void)
{
	return current->backend;
}

static void write_in_dialect(const struct dialect *dialect, const char *name, const char *fields,
			     const char *kernel)
{
	write_task(name,
		   format("'backend': '%s', 'entry': 'candidate', %s%s", dialect->backend,
			  dialect->fields, fields),
		   format("%s%s%s", dialect->prelude, common_prelude, kernel));
}

#ifdef HAVE_CUDA
/* Some kernels are broken on purpose, so NVRTC may refuse just what the current back end does. */
static void compile_for_cuda(const char *name, const char *fields, const char *kernel)
{
	static struct digest previous;
	struct digest digest = digest_of(kernel, strlen(kernel));
	struct config configs[MAX_TRIED_CONFIGS];
	const struct task *task;
	size_t count;

	if (memcmp(&digest, &previous, sizeof(digest)) == 0)
		return;
	previous = digest;
	write_in_dialect(&dialects[ARRAY_SIZE(dialects) - 1], "for_cuda", fields, kernel);
	task = load_task("for_cuda");
	count = configs_to_compile(task, kernel, configs);
	for (size_t i = 0; i < count; i++) {
		const char *failure = build_failure(task, card_like(H100), &configs[i]);

		expect(!failure || build_failure(load_task(name), first_device(current->backend),
						 &configs[i]),
		       "only NVRTC refuses this kernel: %s", failure);
	}
}
#endif

void write_portable_task(const char *name, const char *fields, const char *kernel,
			 const char *reference)
{
	if (reference) {
		write_file("reference.c", reference);
		fields = format("'reference': {'source': 'reference.c', 'entry': 'reference'}, %s",
				fields);
	}
	write_in_dialect(current, name, fields, kernel);
#ifdef HAVE_CUDA
	/* Tests give OpenCL the same fields as CUDA. */
	if (streq(current->backend, "opencl"))
		compile_for_cuda(name, fields, kernel);
#endif
}
