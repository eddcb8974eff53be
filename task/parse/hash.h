/* A task's four hashes. Stored keys are made of them, so what goes into them must not change. */
#pragma once

#include "task/task.h"

/* @source_hash is the one that the definition states, or NULL. */
int task_set_hashes(struct task *task, const char *source_hash, struct error *err);
