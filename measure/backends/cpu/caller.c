#include "measure/backends/cpu/caller.h"

#include "base/file.h"
#include "base/memory.h"
#include "measure/device/signature.h"

/* The file name that warnings about the calls have. Each operand has a line of its own. */
#define CALLER_NAME "the call that args describes"

/* The first two are what cpu_check_signature() reads, whatever the task's options make of them. */
static const char diagnostics[] =
	"#pragma GCC diagnostic warning \"-Wincompatible-pointer-types\"\n"
	"#pragma GCC diagnostic warning \"-Wfloat-conversion\"\n"
	"#pragma GCC diagnostic ignored \"-Wpointer-sign\"\n"
	"#pragma GCC diagnostic error \"-Wint-conversion\"\n";

static void add_caller(struct text *text, const struct call *call)
{
	text_printf(text, "static void autotune_call_%zu(void **autotune_args)\n{\n\t%s(",
		    call->index, call->launch.entry);
	for (size_t i = 0; i < call->operand_count; i++)
		text_printf(text, "%s\n#line %zu\n\t\t%s(%s *)autotune_args[%zu]", i > 0 ? "," : "",
			    1 + call->index * TASK_MAX_ARGS + i,
			    call->operands[i].is_buffer ? "" : "*",
			    dtype_c_type(call->operands[i].type), i);
	text_add(text, ");\n}\n");
}

int cpu_write_source(const struct build *build, const char *path, struct error *err)
{
	autotext text = { 0 };

	text_printf(&text, "%s\n#line 1 \"" CALLER_NAME "\"\n%s", build->source, diagnostics);
	for (size_t i = 0; i < build->call_count; i++)
		add_caller(&text, &build->calls[i]);
	text_add(&text, "__attribute__((__visibility__(\"default\"))) void (*const " CPU_ENTRIES
			"[])(void **) = {\n");
	for (size_t i = 0; i < build->call_count; i++)
		text_printf(&text, "\tautotune_call_%zu,\n", i);
	text_add(&text, "};\n");
	return file_write(path, text.data, text.length, err);
}

/*
 * The declared type is the last that is quoted, with typedefs resolved: in Clang's warning, and in
 * GCC's for a scalar. For a pointer, GCC has it in a note that follows. NULL if it is not there.
 */
static char *declaration_in(const char *warning)
{
	const char *end = warning + strcspn(warning, "\n"), *start;

	if (memmem(warning, (size_t)(end - warning), "passing argument",
		   strlen("passing argument")))
		end = strstr(warning, " but argument is of type");
	end = end ? memrchr(warning, '\'', (size_t)(end - warning)) : NULL;
	start = end ? memrchr(warning, '\'', (size_t)(end - warning)) : NULL;
	return start ? xstrndup(start + 1, (size_t)(end - start - 1)) : NULL;
}

static int check_warning(const struct call *call, size_t index, const char *warning,
			 struct error *err)
{
	const struct operand *operand = &call->operands[index];
	autofree char *line = xstrndup(warning, strcspn(warning, "\n"));
	autofree char *declaration = declaration_in(warning);
	const struct c_type *declared = declaration ? c_type_in(declaration) : NULL;

	if (!declared || !operand->name ||
	    !strstr(line, operand->is_buffer ? "incompatible pointer" : "float-conversion"))
		return 0;
	/* C converts a scalar, so only the loss of its fraction matters. */
	if (operand->is_buffer ? c_type_suits(declared, operand) : declared->dtype != NULL)
		return 0;
	return fail_signature(call, index, declaration, err);
}

int cpu_check_signature(const struct build *build, const char *log, struct error *err)
{
	while ((log = strstr(log, CALLER_NAME ":"))) {
		size_t line = strtoul(log += strlen(CALLER_NAME ":"), NULL, 10) - 1;
		size_t call = line / TASK_MAX_ARGS, index = line % TASK_MAX_ARGS;

		if (call < build->call_count && index < build->calls[call].operand_count &&
		    check_warning(&build->calls[call], index, log, err) < 0)
			return failure(err);
	}
	return 0;
}
