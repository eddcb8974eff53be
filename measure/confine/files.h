/* Landlock: a worker reads the system and its toolchain, and writes its scratch directory. */
#pragma once

#include "measure/confine/confinement.h"

int confine_files(const struct confinement *confinement, struct error *err);
