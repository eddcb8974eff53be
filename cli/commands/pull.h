/* What `autotune pull` shares with other commands. */
#pragma once

#include "cli/invocation.h"

/* Runs a job that downloads the @count packages in @names, or with none, all that apply. */
int pull_packages(struct invocation *invocation, char *const *names, size_t count,
		  bool only_installed, struct error *err);
/* True if the array @packages, from the engine, has one of that name. */
bool lists_package(const json_t *packages, const char *name);
/* Says whether the package was installed or was up to date. */
void print_package_change(struct invocation *invocation, const json_t *package);
