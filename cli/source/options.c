#include "cli/source/options.h"

#include "task/toolchain/options.h"

/* Flags whose value may be the next word, and how each starts a single word. */
static const char *const joined_flags[][2] = {
	{ "-D", "-D" },
	{ "-U", "-U" },
	{ "-I", "-I" },
	{ "-L", "-L" },
	{ "-l", "-l" },
	{ "-include", "-include" },
	{ "-isystem", "-isystem" },
	{ "-iquote", "-iquote" },
	{ "-idirafter", "-idirafter" },
	{ "-Xlinker", "-Wl," },
	{ "--param", "--param=" },
	{ "--define-macro", "-D" },
	{ "--undefine-macro", "-U" },
};

#define LINKER_ONLY "@(-l*|-L*|-Wl,*|-fuse-ld=*|-static*|-rdynamic|/*)"
#define LINKER_TOO "@(-pthread|-fopenmp*|-flto*|-fsanitize=*|-ftree-parallelize-loops=*|-m32|-m64)"

/* What GCC can be told inside a file. */
#define OPTIMIZE_PRAGMA                                                                            \
	"@(-O?([0-3]|s|g|fast)|-f?(no-)@(fast-math|finite-math-only|unsafe-math-optimizations|"    \
	"associative-math|reciprocal-math|math-errno|signed-zeros|trapping-math|rounding-math|"    \
	"cx-limited-range|single-precision-constant|wrapv|strict-aliasing|unroll-loops|"           \
	"unroll-all-loops|peel-loops|tree-vectorize|tree-loop-vectorize|tree-slp-vectorize|"       \
	"prefetch-loop-arrays|inline-functions|split-@(loops|paths)|unswitch-loops|predictive-"    \
	"commoning|"                                                                               \
	"gcse*|schedule-insns?(2)|rename-registers|tracer|ivopts|if-conversion?(2)|loop-"          \
	"interchange|"                                                                             \
	"loop-unroll-and-jam|variable-expansion-in-unroller|align-@(loops|jumps|labels|functions)" \
	")|"                                                                                       \
	"-fvect-cost-model=*|-ffp-contract=@(off|on|fast))"
#define TARGET_PRAGMA                                                            \
	"-m?(no-)@(sse[2-4]?(.[12])|ssse3|avx?(2|vnni|512+([a-z0-9]))|fma|f16c|" \
	"bmi?(2)|popcnt|lzcnt)"

/* Not all of -O2 can be turned on from inside a file, and by Clang none of it. */
#define OPTIMISE_ANYWAY                                                                     \
	"#ifndef __OPTIMIZE__\n"                                                            \
	"#pragma message(\"this code was timed with optimisation; compile it with -O2\")\n" \
	"#if defined(__GNUC__) && !defined(__clang__)\n#pragma GCC optimize(\"-O2\")\n"     \
	"#endif\n#endif\n"

/* Options that change what the code does and have no pragma, with a macro that shows them. */
static const char *const required_options[][2] = {
	{ "-fopenmp", "_OPENMP" },
	{ "-funsigned-char", "__CHAR_UNSIGNED__" },
};

static const char *option_at(const json_t *options, size_t index)
{
	return json_string_value(json_array_get(options, index));
}

/* The length of the name that follows -D or -U, or 0 for any other option. */
static int macro_name_length(const char *option)
{
	return pattern_matches("-[DU]*", option) ? (int)strcspn(option + 2, "=(") : 0;
}

/* A parameter is defined inside the file that is timed, and so wins over the command line. */
static bool is_overridden(const struct task *task, const json_t *config, const char *option)
{
	size_t length = (size_t)macro_name_length(option);

	for (size_t i = 0; i < task->param_count; i++)
		if (strlen(task->params[i].name) == length &&
		    after_prefix(option + 2, task->params[i].name))
			return param_is_macro(&task->params[i],
					      json_object_get(config, task->params[i].name));
	return false;
}

json_t *task_options_list(const struct task *task, const json_t *config)
{
	autojson *words = task_options(task, config);
	json_t *options = json_array();

	for (size_t i = 0; i < json_array_size(words); i++) {
		const char *start = "";
		autojson *option = NULL;

		for (size_t j = 0; j < ARRAY_SIZE(joined_flags) && !*start; j++)
			if (streq(option_at(words, i), joined_flags[j][0]) &&
			    option_at(words, i + 1))
				start = joined_flags[j][1];
		i += *start != '\0';
		option = json_sprintf("%s%s", start, option_at(words, i));
		if (!is_overridden(task, config, json_string_value(option)))
			json_array_append(options, option);
	}
	return options;
}

json_t *standard_options_list(void)
{
	json_t *options = json_array();

	for (const char *const *option = standard_host_options; *option; option++)
		json_array_append_new(options, json_string(*option));
	return options;
}

json_t *options_of_language(const struct task *task, const json_t *options,
			    const struct language *language)
{
	json_t *taken = json_array(), *option;
	size_t i;

	json_array_foreach(options, i, option)
		if (!task->kind->is_host ||
		    language_takes_option(language, json_string_value(option)))
			json_array_append(taken, option);
	return taken;
}

bool options_have(const json_t *options, const char *pattern)
{
	for (size_t i = 0; i < json_array_size(options); i++)
		if (pattern_matches(pattern, option_at(options, i)))
			return true;
	return false;
}

bool options_include(const json_t *options, const json_t *option)
{
	for (size_t i = 0; i < json_array_size(options); i++)
		if (json_equal(json_array_get(options, i), option))
			return true;
	return false;
}

bool options_link_libraries(const json_t *options)
{
	return options_have(options, "@(-l!(m|pthread)|/*)");
}

void text_add_option_words(struct text *text, const json_t *options)
{
	for (size_t i = 0; i < json_array_size(options); i++) {
		text_add(text, text->length > 0 ? " " : "");
		text_add_shell_word(text, option_at(options, i));
	}
}

bool option_fits_in_file(const char *option, bool is_host)
{
	return macro_name_length(option) > 0 ||
	       (is_host && (pattern_matches(OPTIMIZE_PRAGMA, option) ||
			    pattern_matches(TARGET_PRAGMA, option)));
}

bool option_is_for_compiler(const char *option)
{
	return !pattern_matches(LINKER_ONLY, option);
}

bool option_is_for_linker(const char *option)
{
	return pattern_matches(LINKER_ONLY, option) || pattern_matches(LINKER_TOO, option);
}

/* As compilers read it: 1 if there is none, and only up to a line break. */
static void add_macro_value(struct text *text, const char *option)
{
	const char *equals = strchr(option, '=');

	text_add_bytes(text, equals ? equals + 1 : "1", equals ? strcspn(equals + 1, "\r\n") : 1);
}

void macros_of_options(struct text *text, const json_t *options, macro_writer *write)
{
	autojson *macros = json_object();
	const char *name;
	json_t *option;
	size_t i;

	json_array_foreach(options, i, option) {
		const char *word = json_string_value(option);
		size_t length = (size_t)macro_name_length(word);

		if (length > 0 && word[1] == 'U')
			json_object_deln(macros, word + 2, length);
		else if (length > 0 && word[2 + length] != '(')
			json_object_setn(macros, word + 2, length, option);
	}
	json_object_foreach(macros, name, option) {
		autotext value = { 0 };

		add_macro_value(&value, json_string_value(option));
		if (is_identifier(name))
			write(text, name, text_string(&value));
	}
}

void text_add_option_directives(struct text *text, const json_t *options)
{
	for (size_t i = 0; i < json_array_size(options); i++) {
		const char *option = option_at(options, i);

		if (macro_name_length(option) == 0)
			continue;
		text_printf(text, option[1] == 'U' ? "#undef %.*s" : "#define %.*s ",
			    (int)strcspn(option + 2, "=\r\n"), option + 2);
		if (option[1] == 'D')
			add_macro_value(text, option);
		/* A backslash at the end would join the next line to this one. */
		text_add(text, pattern_matches("*\\\\*([[:blank:]])", option) ? "/**/\n" : "\n");
	}
	/* Compilers read these after all of the command line's macros. */
	for (size_t i = 0; i < json_array_size(options); i++) {
		const char *header = after_prefix(option_at(options, i), "-include");

		if (header && *header && !strpbrk(header, "\"\r\n"))
			text_printf(text, "#include \"%s\"\n", header);
	}
}

void text_add_option_pragmas(struct text *text, const json_t *options)
{
	autotext pragmas = { 0 };

	text_add(text, options_have(options, "-O0") ? "" : OPTIMISE_ANYWAY);
	for (size_t i = 0; i < json_array_size(options); i++) {
		const char *option = option_at(options, i);

		if (pattern_matches(OPTIMIZE_PRAGMA, option))
			text_printf(&pragmas, "#pragma GCC optimize(\"%s\")\n", option);
		if (pattern_matches(TARGET_PRAGMA, option))
			text_printf(&pragmas, "#pragma GCC target(\"%s\")\n",
				    option + strlen("-m"));
		for (size_t j = 0; j < ARRAY_SIZE(required_options); j++)
			if (streq(option, required_options[j][0]))
				text_printf(text,
					    "#ifndef %s\n#error \"this code was timed with %s, and "
					    "needs it\"\n#endif\n",
					    required_options[j][1], option);
	}
	if (pragmas.length > 0)
		text_printf(text, "#if defined(__GNUC__) && !defined(__clang__)\n%s#endif\n",
			    pragmas.data);
}
