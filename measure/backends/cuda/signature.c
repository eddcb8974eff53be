#include "measure/backends/cuda/signature.h"

#include "measure/device/signature.h"

#define TENSOR_MAP_BYTES 128

/* The text of signature.cuh. */
extern const char cuda_signature_source[];

/* Vectors are not among them: kernels use float4 and int4 to move data of any type. */
static const char *const scalar_types[] = {
	"double", "float",	   "short",	   "unsigned short", "int",
	"long",	  "unsigned long", "unsigned int", "long long",	     "unsigned long long",
};

static void add_size_check(struct text *source, const struct call *call)
{
	autotext sizes = { 0 };
	autotext words = { 0 };

	for (size_t i = 0; i < call->operand_count; i++) {
		const struct operand *operand = &call->operands[i];
		unsigned size = operand->map.rank > 0 ? TENSOR_MAP_BYTES
				: operand->is_buffer  ? 0
						      : operand->type->bits / 8;

		if (operand->is_withheld)
			continue;
		text_printf(&sizes, "%s%u", sizes.length > 0 ? ", " : "", size);
		text_add_item(&words, operand->map.rank > 0 ? "tensor map"
				      : operand->is_buffer  ? "pointer"
							    : operand->type->name);
	}
	text_printf(source,
		    "static_assert(autotune_same<autotune_entry<decltype(&%s)>::autotune_takes, "
		    "autotune_sizes<%s>>::autotune_is,\n"
		    "\"%s does not take what the task gives it: (%s)\");\n",
		    call->launch.entry, text_string(&sizes), call->launch.entry,
		    text_string(&words));
}

/* The operand at @index is the entry's parameter at @position. */
static void add_type_checks(struct text *source, const struct call *call, size_t index,
			    size_t position)
{
	struct error mismatch;

	for (size_t i = 0; i < ARRAY_SIZE(scalar_types); i++) {
		if (c_type_suits(c_type_in(scalar_types[i]), &call->operands[index]))
			continue;
		fail_signature(call, index, scalar_types[i], &mismatch);
		text_printf(source,
			    "static_assert(!autotune_same<autotune_entry<decltype(&%s)>::"
			    "autotune_at<%zu>::autotune_element, %s>::autotune_is, \"%s\");\n",
			    call->launch.entry, position, scalar_types[i], mismatch.message);
	}
}

void text_add_signature_checks(struct text *source, const struct build *build)
{
	text_printf(source,
		    "\n#line 1 \"the call that args describes\"\n#if __cplusplus >= 201103L\n%s",
		    cuda_signature_source);
	for (const struct call *call = build->calls; call < build->calls + build->call_count;
	     call++) {
		add_size_check(source, call);
		for (size_t i = 0, position = 0; i < call->operand_count; i++) {
			if (call->operands[i].is_withheld)
				continue;
			if (call->operands[i].name)
				add_type_checks(source, call, i, position);
			position++;
		}
	}
	text_add(source, "#endif\n");
}
