/* `autotune run`, from loading the model to checking its outputs. */
#pragma once

#include "cli/command.h"

int run_stages(struct invocation *invocation, struct error *err);
