/* Compiles a kernel to a shared object with the host's C compiler. */
#pragma once

#include "measure/device/backend.h"

int cpu_compile(const char *compiler, const struct build *build, struct error *err);
/* Also checks the entries' signatures, and lists the files that the build read. */
int cpu_compile_for_job(const char *compiler, const struct build *build, struct error *err);
