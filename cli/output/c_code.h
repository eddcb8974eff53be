/* The formats that a C compiler reads: "header" and "source". */
#pragma once

/* How both begin, before the task's name. */
#define HEADER_START "/* A config for "
