#include "task/language.h"

#include "base/text.h"

const struct language languages[LANGUAGE_COUNT] = {
	{
		.id = LANGUAGE_C,
		.name = "C",
		.files = "*.c",
		.extension = ".c",
		.variable = "CC",
		.compiler = "cc",
		.own_options = "@(-std=@(c|gnu|iso)[0-9]*|-f?(no-)gnu89-inline|"
			       "-W?(no-|error=)@(implicit-[fi][un][nt]*|*-prototypes))",
		.has_c_tokens = true,
	},
	{
		.id = LANGUAGE_CXX,
		.name = "C++",
		.files = "*.@(cc|cpp|cxx|c++|C)",
		.extension = ".cpp",
		.variable = "CXX",
		.compiler = "c++",
		.own_options = "@(-std=*++*|-stdlib=*|-fpermissive|-ftemplate-*|-fconstexpr-*|"
			       "-f?(no-)@(rtti|threadsafe-statics|coroutines|concepts)|"
			       "-fvisibility-inlines-hidden)",
		.has_cxx_names = true,
		.has_c_tokens = true,
	},
	{
		.id = LANGUAGE_FORTRAN,
		.name = "Fortran",
		.files = "*.[fF]?(90|95|03|08|or|OR)",
		.extension = ".F90",
		.variable = "FC",
		.compiler = "gfortran",
		.own_options = "@(-std=@(f[0-9]*|gnu|legacy)|-cpp|-f@(free|fixed)-*|-fdefault-*|"
			       "-fcheck=*|-fmax-stack-var-size=*|-finline-matmul-limit=*|"
			       "-f?(no-)@(stack-arrays|recursive|protect-parens|frontend-*|"
			       "implicit-none|repack-arrays|realloc-lhs|automatic|external-blas|"
			       "allow-argument-mismatch|range-check|backslash))",
		.has_modules = true,
	},
};

const struct language *language_of_file(const char *name)
{
	for (size_t i = 0; i < LANGUAGE_COUNT; i++)
		if (pattern_matches(languages[i].files, name))
			return &languages[i];
	return C_LANGUAGE;
}

bool language_takes_option(const struct language *language, const char *option)
{
	for (size_t i = 0; i < LANGUAGE_COUNT; i++)
		if (i != language->id && pattern_matches(languages[i].own_options, option))
			return false;
	return true;
}
