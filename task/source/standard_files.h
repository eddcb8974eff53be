/* The headers and libraries that come with the compiler and the C library. */
#pragma once

#include <stdbool.h>

/* For a name as in #include <...>. */
bool is_standard_header(const char *name);
/* For an absolute path with no "..". */
bool is_standard_file(const char *path);
