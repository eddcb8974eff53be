/* The file that is compiled: the kernel's source, and then functions that call its entries. */
#include "core/file.h"
#include "measure/cpu/cpu.h"

/* Buffers go as void pointers, which C converts to whatever the entry declares. */
static void add_caller(struct text *text, const struct call *call)
{
	text_printf(text, "static void autotune_call_%zu(void **autotune_args)\n{\n\t%s(",
		    call->index, call->launch.entry);
	for (size_t i = 0; i < call->operand_count; i++) {
		text_add(text, i > 0 ? ", " : "");
		if (!call->operands[i].is_buffer)
			text_printf(text, "*(%s *)", call->operands[i].type->scalar);
		text_printf(text, "autotune_args[%zu]", i);
	}
	text_add(text, ");\n}\n");
}

int cpu_write_source(const struct build *build, const char *path, struct error *err)
{
	autotext text = { 0 };

	text_printf(&text, "%s\n#line 1 \"the call that args describes\"\n", build->source);
	text_add(&text, "#pragma GCC diagnostic error \"-Wint-conversion\"\n");
	for (size_t i = 0; i < build->call_count; i++)
		add_caller(&text, &build->calls[i]);
	text_add(&text, "__attribute__((__visibility__(\"default\"))) void (*const " CPU_ENTRIES
			"[])(void **) = {\n");
	for (size_t i = 0; i < build->call_count; i++)
		text_printf(&text, "\tautotune_call_%zu,\n", i);
	text_add(&text, "};\n");
	return text_check(&text, err) < 0 ? failure(err)
					  : file_write(path, text.data, text.length, err);
}
