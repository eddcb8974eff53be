#include "tests/dialect.h"

static const struct dialect {
	const char *backend;
	const char *fields;
	const char *prelude;
} dialects[] = {
	{ "cpu", "", "#define KERNEL\n#define GLOBAL\n" },
#ifdef HAVE_OPENCL
	{ "opencl", "'global': [1], 'local': [1], ",
	  "#define KERNEL kernel\n#define GLOBAL global\n" },
#endif
};

static const char common_prelude[] =
	"#define BREAK_MEMORY() (*(GLOBAL volatile int *)(8 + (unsigned long)spin(0)) = 1)\n"
	"static unsigned spin(unsigned long milliseconds)\n"
	"{\n"
	"\tvolatile unsigned state = 0;\n"
	"\tfor (unsigned long i = 0; i < 200000 * milliseconds; i++)\n"
	"\t\tstate = 1000000007u / (state % 997 + 1);\n"
	"\treturn state;\n"
	"}\n";

static const struct dialect *current;

int run_on_every_backend(const struct CMUnitTest *tests, size_t count)
{
	int failures = 0;

	for (current = dialects; current < dialects + ARRAY_SIZE(dialects); current++) {
		print_message("On the %s back end:\n", current->backend);
		failures += _cmocka_run_group_tests(current->backend, tests, count, NULL, NULL);
	}
	return failures;
}

const char *current_backend(void)
{
	return current->backend;
}

void write_portable_task(const char *name, const char *fields, const char *kernel,
			 const char *reference)
{
	if (reference)
		write_file("reference.c", reference);
	write_task(name,
		   format("'backend': '%s', 'entry': 'candidate', %s%s%s", current->backend,
			  current->fields,
			  reference
				  ? "'reference': {'source': 'reference.c', 'entry': 'reference'}, "
				  : "",
			  fields),
		   format("%s%s%s", current->prelude, common_prelude, kernel));
}
