/* A compiler as CC names it: a command of one or more words, such as "ccache gcc -m64". */
#pragma once

#include "base/json.h"

/* A new list of the command's words. The path of a program is one word, spaces and all. */
int compiler_words(const char *command, json_t **out, struct error *err);
/* A new string: the file of the compiler itself, past any launchers. NULL if there is none. */
char *compiler_find(const char *command);
/* Adds the command with absolute paths, so that it means the same to another process. */
int text_add_compiler_command(struct text *text, const char *command, struct error *err);

/* Adds the first line of its --version, and its options that bear on the code, if it runs. */
void text_add_compiler_version(struct text *text, const char *command);
/* The same, from the user's cache while the programs' files are unchanged. */
void text_add_cached_compiler_version(struct text *text, const char *command);
/* GCC's version starts with the name that it was called by, which makes no difference. */
const char *compiler_version_without_name(const char *version);
bool compiler_versions_match(const char *a, const char *b);
