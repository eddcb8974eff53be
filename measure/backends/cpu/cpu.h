/* The parts of the CPU back end. */
#pragma once

#include "measure/device/backend.h"

/* caller.c. The source exports CPU_ENTRIES: for each call, a function of an array of pointers. */
#define CPU_ENTRIES "autotune_entries"
int cpu_write_source(const struct build *build, const char *path, struct error *err);

/* compile.c */
int cpu_compile(const char *compiler, const struct build *build, struct error *err);
/*
 * Also checks the entries' signatures, and lists the files that it read, in make's syntax, at the
 * build's path with these endings.
 */
int cpu_compile_for_job(const char *compiler, const struct build *build, struct error *err);

/* topology.c */
int cpu_describe(const char *host_compiler, json_t *devices, struct error *err);
/* Keeps this process on @threads cores, if there are that many. */
void cpu_pin(size_t threads);
/* Enough to push everything else out of all the caches together. */
size_t cpu_eviction_bytes(void);
