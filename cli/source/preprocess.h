/* Runs the preprocessor of a source's compiler, to see the code as that compiler will. */
#pragma once

#include "cli/source/variant.h"

/* C and C++ keep their #define lines and get line markers. Fortran comes out with neither. */
int preprocess(const struct variant *variant, const struct language *language, const char *code,
	       struct text *out, struct error *err);

/* Replaces each "#include MACRO" in @code that names one of the headers that @source carries. */
int paste_carried_headers(const struct variant *variant, const struct task_source *source,
			  const char *macros, struct text *code, struct error *err);
