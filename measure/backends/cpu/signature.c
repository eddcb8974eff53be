#include "measure/backends/cpu/signature.h"

#include "base/memory.h"
#include "measure/device/signature.h"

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
