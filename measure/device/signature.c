#include "measure/device/signature.h"

#include <ctype.h>

const struct c_type c_types[] = {
	{ "double", 64, &dtypes[DTYPE_FLOAT64] },
	{ "float", 32, &dtypes[DTYPE_FLOAT32] },
	{ "half", 16, &dtypes[DTYPE_FLOAT16] },
	{ "_Float16", 16, &dtypes[DTYPE_FLOAT16] },
	{ "__fp16", 16, &dtypes[DTYPE_FLOAT16] },
	{ "__bf16", 16, &dtypes[DTYPE_BFLOAT16] },
	{ "char", 8, NULL },
	{ "uchar", 8, NULL },
	{ "short", 16, NULL },
	{ "ushort", 16, NULL },
	{ "long", 64, NULL },
	{ "ulong", 64, NULL },
	{ "int", 32, NULL },
	{ "uint", 32, NULL },
	{ 0 },
};

static bool is_in_name(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

/* OpenCL's vectors have their width after the word. */
static bool has_word(const char *text, const char *word)
{
	for (const char *at = text; (at = strstr(at, word)); at++) {
		const char *end = at + strlen(word);

		if ((at == text || !is_in_name(at[-1])) &&
		    !is_in_name(end[strspn(end, "0123456789")]))
			return true;
	}
	return false;
}

const struct c_type *c_type_in(const char *declaration)
{
	const struct c_type *type = c_types;

	while (type->word && !has_word(declaration, type->word))
		type++;
	/* __m256i is a vector of long long, whatever it holds. */
	if (!type->word || has_word(declaration, "struct") ||
	    (!type->dtype && has_word(declaration, "__vector")))
		return NULL;
	return type;
}

/* Any buffer may be seen as bytes, and small elements may be packed into wider integers. */
bool c_type_suits(const struct c_type *declared, const struct operand *operand)
{
	const struct dtype *type = operand->type;
	bool is_float = type->class == DTYPE_FLOAT;

	/* A workspace that is counted in bytes may hold anything. */
	if (operand->is_scratch && type->bits == 8)
		return true;
	if (declared->dtype)
		return declared->dtype == type;
	if (operand->is_buffer && (declared->bits == 8 || type->bits <= (is_float ? 16 : 8)))
		return true;
	return !is_float && declared->bits == type->bits;
}

int fail_signature(const struct call *call, size_t index, const char *declaration,
		   struct error *err)
{
	const struct operand *operand = &call->operands[index];

	return fail(err, ERR_CANDIDATE,
		    "the argument %s is %s%s in the task, but %s declares it as '%s'",
		    operand->name, operand->is_buffer ? "a buffer of " : "", operand->type->name,
		    call->launch.entry, declaration);
}
