/* The languages that the host's compilers take. Ask a row; never compare its name. */
#pragma once

#include <stdbool.h>

enum language_id {
	LANGUAGE_C,
	LANGUAGE_CXX,
	LANGUAGE_FORTRAN,
	LANGUAGE_COUNT,
};

struct language {
	enum language_id id;
	const char *name;	 /* for messages */
	const char *files;	 /* a pattern of its files' names */
	const char *extension;	 /* the usual one */
	const char *variable;	 /* in which a caller names its compiler */
	const char *compiler;	 /* the command, if nobody names another */
	const char *own_options; /* a pattern of options that the other languages do not get */
	bool has_cxx_names;	 /* such as ns::add<float, 4> */
	bool has_modules;	 /* so one file may have to be compiled before another */
	bool has_c_tokens;	 /* or else its comments and its preprocessor are not quite C's */
};

extern const struct language languages[LANGUAGE_COUNT];

#define C_LANGUAGE (&languages[LANGUAGE_C])

/* C for a name that no other language claims, and so also for OpenCL and CUDA. */
const struct language *language_of_file(const char *name);
/* False for an option that is another language's own, such as -std=c++17 in C. */
bool language_takes_option(const struct language *language, const char *option);
