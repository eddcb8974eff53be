/* A worker gives up its rights before it meets any code of a job's. See docs/security.md. */
#pragma once

#include "measure/confine/files.h"

/*
 * For good, and for all that this process starts. It must have one thread, and its scratch
 * directory as its working one. What the kernel cannot enforce is left out.
 */
int confine(const struct confinement *confinement, struct error *err);
