/* `autotune compile`. It chooses and tunes configs as `autotune run` does. */
#pragma once

#include "cli/command.h"

extern const struct command model_compile_command;
