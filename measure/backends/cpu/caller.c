#include "measure/backends/cpu/caller.h"

#include "base/file.h"
#include "measure/backends/cpu/signature.h"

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
			    line_of_operand(call->index, i), call->operands[i].is_buffer ? "" : "*",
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
