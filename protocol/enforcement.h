/* What this kernel can do to confine a worker. */
#pragma once

#include <stdbool.h>

bool kernel_has_landlock(void);
bool kernel_has_seccomp(void);
