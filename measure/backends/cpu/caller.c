#include "measure/backends/cpu/caller.h"

#include <ctype.h>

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

/* Vectors are not among them, since kernels use those to move data of any type. */
static const char *const cxx_scalar_types[] = {
	"double", "float",	   "short",	"unsigned short",     "int", "unsigned int",
	"long",	  "unsigned long", "long long", "unsigned long long", NULL,
};

static void add_operand_line(struct text *text, const struct call *call, size_t index)
{
	text_printf(text, "%s\n#line %zu\n\t\t", index > 0 ? "," : "",
		    1 + call->index * TASK_MAX_ARGS + index);
}

static void begin_caller(struct text *text, const struct callers *callers, const struct call *call)
{
	text_printf(text, "static void autotune_call_%zu(void **autotune_args)\n{\n\t",
		    call->index);
	if (callers->returns_int)
		text_printf(text, "*(int *)autotune_args[%zu] = ", call->operand_count);
}

static void add_operand(struct text *text, const struct call *call, size_t index)
{
	text_printf(text, "%s(%s *)autotune_args[%zu]", call->operands[index].is_buffer ? "" : "*",
		    dtype_c_type(call->operands[index].type), index);
}

static void add_table(struct text *text, const struct callers *callers, const char *linkage)
{
	text_printf(text,
		    "%s__attribute__((__visibility__(\"default\"))) void (*const " CPU_ENTRIES
		    "[])(void **) = {\n",
		    linkage);
	for (size_t i = 0; i < callers->count; i++)
		text_printf(text, "\tautotune_call_%zu,\n", i);
	text_add(text, "};\n");
}

void text_add_c_callers(struct text *text, const struct callers *callers)
{
	text_printf(text, "\n#line 1 \"" CALLER_NAME "\"\n%s", diagnostics);
	for (const struct call *call = callers->calls; call < callers->calls + callers->count;
	     call++) {
		begin_caller(text, callers, call);
		text_printf(text, "%s(", call->launch.entry);
		for (size_t i = 0; i < call->operand_count; i++) {
			add_operand_line(text, call, i);
			add_operand(text, call, i);
		}
		text_add(text, ");\n}\n");
	}
	add_table(text, callers, "");
}

static const char cxx_prelude[] =
	"#pragma GCC diagnostic warning \"-Wfloat-conversion\"\n"
	"#pragma GCC diagnostic ignored \"-Wold-style-cast\"\n"
	"#pragma GCC diagnostic ignored \"-Wunused-function\"\n"
	"#pragma GCC diagnostic ignored \"-Wzero-as-null-pointer-constant\"\n"
	"static constexpr bool autotune_is(...) { return false; }\n"
	"template <class autotune_T> static constexpr bool\n"
	"autotune_is(const volatile autotune_T *const *, const volatile autotune_T *const *)\n"
	"{ return true; }\n"
	/* Its type is not known until it is instantiated, so an unused call is not judged. */
	"template <class autotune_B, class autotune_T>\n"
	"static inline autotune_B autotune_as(autotune_T autotune_p) { return { autotune_p }; }\n";

/* A buffer that converts to any pointer, as in C, but for those whose type contradicts the task. */
static void add_cxx_buffer(struct text *text, const struct call *call, size_t index)
{
	struct error mismatch;

	text_printf(text,
		    "struct autotune_buffer_%zu_%zu {\n\tvoid *autotune_start;\n"
		    "\ttemplate <class autotune_T> operator autotune_T *() const\n\t{\n",
		    call->index, index);
	for (const char *const *type = cxx_scalar_types; *type && call->operands[index].name;
	     type++) {
		if (c_type_suits(c_type_in(*type), &call->operands[index]))
			continue;
		fail_signature(call, index, *type, &mismatch);
		text_printf(
			text,
			"\t\tstatic_assert(!autotune_is((autotune_T **)0, (%s **)0), \"%s\");\n",
			*type, mismatch.message);
	}
	text_add(text, "\t\treturn (autotune_T *)autotune_start;\n\t}\n};\n");
}

/* Overloads tell int64_t from long long, even where those are alike. */
static void add_cxx_operand(struct text *text, const struct call *call, size_t index)
{
	const struct operand *operand = &call->operands[index];
	const char *type = operand->type == &dtypes[DTYPE_INT64]    ? "__INT64_TYPE__"
			   : operand->type == &dtypes[DTYPE_UINT64] ? "__UINT64_TYPE__"
			   : operand->type == &dtypes[DTYPE_BOOL]   ? "bool"
								    : dtype_c_type(operand->type);

	text_printf(text, "%s(%s *)autotune_args[%zu]", operand->is_buffer ? "" : "*", type, index);
}

/* The start of a template that has a parameter of a deduced type for each operand. */
static void begin_cxx_attempt(struct text *text, const struct call *call, const char *rank)
{
	text_add(text, "template <class autotune_Rank");
	for (size_t i = 0; i < call->operand_count; i++)
		text_printf(text, ", class autotune_T%zu", i);
	text_printf(text, ">\nstatic inline auto autotune_try_%zu(autotune_Rank, %s", call->index,
		    rank);
	for (size_t i = 0; i < call->operand_count; i++)
		text_printf(text, ", autotune_T%zu autotune_%zu", i, i);
	text_add(text, ") -> ");
}

static void add_cxx_call(struct text *text, const struct call *call, bool converts_buffers)
{
	text_printf(text, "%s(", call->launch.entry);
	for (size_t i = 0; i < call->operand_count; i++) {
		add_operand_line(text, call, i);
		if (converts_buffers && call->operands[i].is_buffer)
			text_printf(text, "autotune_as<autotune_buffer_%zu_%zu>(autotune_%zu)",
				    call->index, i, i);
		else
			text_printf(text, "autotune_%zu", i);
	}
	text_add(text, ")");
}

/*
 * The task's own types come first, since they pick an overload and let a template deduce its
 * arguments. If that call is ill-formed, the entry may still take structs, vectors or long long.
 */
static void add_cxx_attempts(struct text *text, const struct call *call, bool returns_int)
{
	const char *result = returns_int ? "int" : "void";

	for (size_t i = 0; i < call->operand_count; i++)
		if (call->operands[i].is_buffer)
			add_cxx_buffer(text, call, i);
	for (int converts = 0; converts <= 1; converts++) {
		begin_cxx_attempt(text, call, converts ? "long" : "int");
		text_printf(text, converts ? "%s" : "decltype((%s)", result);
		if (!converts) {
			add_cxx_call(text, call, false);
			text_add(text, ")");
		}
		text_printf(text, "\n{\n\treturn (%s)", result);
		add_cxx_call(text, call, converts);
		text_add(text, ";\n}\n");
	}
}

void text_add_cxx_callers(struct text *text, const struct callers *callers)
{
	text_printf(text, "\n#line 1 \"" CALLER_NAME "\"\n%s", cxx_prelude);
	for (const struct call *call = callers->calls; call < callers->calls + callers->count;
	     call++) {
		add_cxx_attempts(text, call, callers->returns_int);
		begin_caller(text, callers, call);
		text_printf(text, "autotune_try_%zu(0, 0", call->index);
		for (size_t i = 0; i < call->operand_count; i++) {
			text_add(text, ", ");
			add_cxx_operand(text, call, i);
		}
		text_add(text, ");\n}\n");
	}
	add_table(text, callers, "extern \"C\" ");
}

struct prototype {
	const char *name; /* as the linker knows it; not terminated */
	const char *parameters;
	bool returns_int;
};

/* A binding with no name= is in lower case, however the source spells it. */
static bool find_prototype(const char *prototypes, const char *entry, struct prototype *out)
{
	autofree char *wanted = format_string("%s (", entry);

	for (int attempt = 0; attempt < 2; attempt++) {
		for (const char *at = prototypes; (at = strstr(at, wanted)); at++) {
			const char *line = memrchr(prototypes, '\n', (size_t)(at - prototypes));

			*out = (struct prototype){ at, at + strlen(wanted),
						   line && after_prefix(line, "\nint ") };
			if (line && strchr(" *", at[-1]) &&
			    after_prefix(strchrnul(at, '\n') - 2, ");") && line[1] != ' ')
				return true;
		}
		for (char *letter = wanted; *letter; letter++)
			*letter = (char)tolower((unsigned char)*letter);
	}
	return false;
}

/* Adds the parameter's type to @types, and what is passed for it to @operands. */
static int add_fortran_operand(struct text *types, struct text *operands, const struct call *call,
			       size_t index, char *declaration, struct error *err)
{
	const struct operand *operand = &call->operands[index];
	const char *type = dtype_c_type(operand->type), *comma = index > 0 ? ", " : "";
	size_t end = strcspn(declaration, "/");
	const struct c_type *declared;
	bool is_pointer;

	/* What is left is the type, without the name and any comment. */
	while (end > 0 && declaration[end - 1] == ' ')
		end--;
	while (end > 0 && strchr(IDENTIFIER_CHARACTERS, declaration[end - 1]))
		end--;
	declaration[end - (end > 0 && declaration[end - 1] == ' ')] = '\0';
	is_pointer = strchr(declaration, '*');
	declared = c_type_in(declaration);
	if (operand->name &&
	    ((declared && !c_type_suits(declared, operand)) || (operand->is_buffer && !is_pointer)))
		return fail_signature(call, index, declaration + (*declaration == ' '), err);
	text_printf(types, "%s%s%s", comma, type, is_pointer ? " *" : "");
	text_add(operands, comma);
	if (is_pointer && !operand->is_buffer)
		text_printf(operands, "&(%s){ ", type);
	add_operand(operands, call, index);
	text_add(operands, is_pointer && !operand->is_buffer ? " }" : "");
	return 0;
}

static int add_fortran_caller(struct text *text, const struct callers *callers,
			      const struct call *call, const char *prototypes, struct error *err)
{
	const char *entry = call->launch.entry;
	autofree char *parameters = NULL;
	autotext operands = { 0 };
	autotext types = { 0 };
	struct prototype prototype;
	size_t count = 0;
	char *rest, *declaration;

	if (!find_prototype(prototypes, entry, &prototype))
		return fail(
			err, ERR_CANDIDATE,
			"no Fortran procedure is bound to the name '%s'; the entry needs bind(C)",
			entry);
	if (callers->returns_int && !prototype.returns_int)
		return fail(err, ERR_CANDIDATE, "%s must be a function of integer(c_int)", entry);
	rest = parameters = xstrndup(prototype.parameters, strcspn(prototype.parameters, "\n") - 2);
	for (; *parameters && (declaration = strsep(&rest, ",")); count++)
		if (count < call->operand_count &&
		    add_fortran_operand(&types, &operands, call, count, declaration, err) < 0)
			return failure(err);
	if (count != call->operand_count)
		return fail(err, ERR_CANDIDATE, "%s takes %zu arguments, but the task gives it %zu",
			    entry, count, call->operand_count);
	text_printf(text, "%s autotune_entry_%zu(%s) __asm__(\"%.*s\");\n",
		    prototype.returns_int ? "int" : "void", call->index, text_string(&types),
		    (int)strlen(entry), prototype.name);
	begin_caller(text, callers, call);
	text_printf(text, "autotune_entry_%zu(%s);\n}\n", call->index, text_string(&operands));
	return 0;
}

int text_add_fortran_callers(struct text *text, const struct callers *callers,
			     const char *prototypes, struct error *err)
{
	for (size_t i = 0; i < callers->count; i++)
		if (add_fortran_caller(text, callers, &callers->calls[i], prototypes, err) < 0)
			return failure(err);
	add_table(text, callers, "");
	return 0;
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

int cpu_check_signature(const struct call *calls, size_t count, const char *log, struct error *err)
{
	while ((log = strstr(log, CALLER_NAME ":"))) {
		size_t line = strtoul(log += strlen(CALLER_NAME ":"), NULL, 10) - 1;
		size_t call = line / TASK_MAX_ARGS, index = line % TASK_MAX_ARGS;

		if (call < count && index < calls[call].operand_count &&
		    check_warning(&calls[call], index, log, err) < 0)
			return failure(err);
	}
	return 0;
}
