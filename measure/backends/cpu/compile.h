/* Compiles a kernel to a shared object with the host's C compiler. */
#pragma once

#include "measure/device/backend.h"

/* For a job, it also checks the entries' signatures, and lists the files that the build read. */
int cpu_compile(const char *compiler, const struct build *build, bool is_for_job,
		struct error *err);
