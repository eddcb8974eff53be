/* The three ways to write a target: a string of options, a JSON object, and a tag. */
#pragma once

#include "task/target/target.h"

/* Takes "kind -option=value ...", a JSON object, or a tag such as "nvidia/nvidia-a100". */
int target_parse(const char *text, struct target **out, struct error *err);
int target_from_json(json_t *json, struct target **out, struct error *err);
