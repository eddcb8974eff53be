/* What TVM's tags, such as nvidia/nvidia-a100, stand for. */
#pragma once

#include "base/util.h"

/* Each target that @tag stands for, the most specific first, then NULL. Start *@row at 0. */
const char *tag_next_meaning(const char *tag, size_t *row);
