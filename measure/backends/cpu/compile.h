/* Runs the host's compilers. */
#pragma once

#include "measure/device/backend.h"

/* Compiles one C file to a library. For a job, it also checks the entries' signatures. */
int cpu_compile(const char *compiler, const struct build *build, bool is_for_job,
		struct error *err);

/* A new list of @compiler's words, and the options that every compile and link starts with. */
int command_new(const char *compiler, json_t **out, struct error *err);
void command_add(json_t *command, const char *format, ...) PRINTF_LIKE(2, 3);
/* The options that make a library which this process can load. */
void command_add_linking(json_t *command);
/* Replaces @log with what it prints. If it fails, the error is led by the cause. */
int command_run(const json_t *command, struct text *log, struct error *err);
