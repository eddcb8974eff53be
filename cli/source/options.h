/* A task's compiler options, in the forms that get them into a user's build. */
#pragma once

#include "task/source/macros.h"

/* A new list, in which a flag and its value are one word. It lacks what a parameter overrides. */
json_t *task_options_list(const struct task *task, const json_t *config);
/* A new list of what comes before those on the CPU. */
json_t *standard_options_list(void);
/* A new list of those @options that a source in @language gets. */
json_t *options_of_language(const struct task *task, const json_t *options,
			    const struct language *language);

bool options_have(const json_t *options, const char *pattern);
bool options_include(const json_t *options, const json_t *option);
bool options_link_libraries(const json_t *options);
/* As words for a shell, after a space if @text is not empty. */
void text_add_option_words(struct text *text, const json_t *options);

/* True if a printed source can give itself the option. */
bool option_fits_in_file(const char *option, bool is_host);
bool option_is_for_compiler(const char *option);
bool option_is_for_linker(const char *option);

/* Writes the macros without arguments that the options leave defined. */
void macros_of_options(struct text *text, const json_t *options, macro_writer *write);
/* The #define, #undef and #include lines that stand for -D, -U and -include. */
void text_add_option_directives(struct text *text, const json_t *options);
/* For the top of a C file: a pragma for each option that has one, and checks for some others. */
void text_add_option_pragmas(struct text *text, const json_t *options);
