/* The old name of task/source/redact.h. */
#pragma once

#include "task/source/redact.h"

#define task_to_outline(task, out, err) json_give(out, task_redact(task), err)
