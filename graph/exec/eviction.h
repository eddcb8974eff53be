/* Keeps the directory of compiled kernels within its limit. */
#pragma once

#include <stdint.h>

#define KERNEL_SUFFIX ".bin"
#define BUILDING_PREFIX "autotune-building."
#define POCL_DIR "pocl"

/*
 * Keeps the entry @name of the directory @fd from eviction until that is closed. Afterwards the
 * entry is either gone already, or stays.
 */
void eviction_pin(int fd, const char *name);
/*
 * Removes the least recently modified kernels that are over @limit bytes and not pinned, and what
 * interrupted runs left behind. Files of any other name are left alone.
 */
void eviction_run(const char *dir, int64_t limit);
