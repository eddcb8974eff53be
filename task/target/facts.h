/* The numbers that expressions know of a device, from its target's attributes and model. */
#pragma once

#include "task/target/target.h"

/* "device.cores" and so on. */
const char *fact_name(enum fact fact);
int target_derive_facts(struct target *target, struct error *err);
