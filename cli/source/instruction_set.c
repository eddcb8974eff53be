#include "cli/source/instruction_set.h"

const struct instruction_set instruction_sets[INSTRUCTION_SET_COUNT] = {
	{ "avx512", 64, { "avx2", "fma", "avx512f", "avx512vl", "avx512bw", "avx512dq" } },
	{ "avx2", 32, { "avx2", "fma" } },
	{ "sse2", 16, { NULL } },
};

int instruction_set_of(const struct target *target, const struct instruction_set **out,
		       struct error *err)
{
	if (!target->architecture || !streq(target->architecture, "x86_64"))
		return fail_input(err, "several targets must all be x86-64 CPUs, and '%s' is none",
				  target->text);
	for (*out = instruction_sets; (*out)->features[0]; ++*out)
		if ((*out)->vector_bytes <= target->facts[FACT_VECTOR_BYTES])
			break;
	return 0;
}

void text_add_instruction_set_test(struct text *text, const struct instruction_set *set)
{
	text_add(text, set->features[0] ? "" : "1");
	for (size_t i = 0; set->features[i]; i++)
		text_printf(text, "%s__builtin_cpu_supports(\"%s\")", i > 0 ? " &&\n\t    " : "",
			    set->features[i]);
}

void instruction_set_add_options(const struct instruction_set *set, json_t *options)
{
	for (size_t i = 0; set->features[i]; i++)
		json_array_insert_new(options, i, json_sprintf("-m%s", set->features[i]));
}

void text_add_instruction_set_start(struct text *text, const struct instruction_set *set)
{
	if (!set->features[0])
		return;
	text_add(text, "#ifdef __clang__\n#pragma clang attribute push(__attribute__((target(\"");
	for (size_t i = 0; set->features[i]; i++)
		text_printf(text, "%s%s", i > 0 ? "," : "", set->features[i]);
	text_add(text, "\"))), apply_to = function)\n#endif\n");
}

void text_add_instruction_set_end(struct text *text, const struct instruction_set *set)
{
	if (set->features[0])
		text_add(text, "#ifdef __clang__\n#pragma clang attribute pop\n#endif\n");
}
