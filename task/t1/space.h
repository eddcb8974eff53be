/* A T1 document's ConfigurationSpace: parameters, conditions and the default. */
#pragma once

#include "task/t1/translator.h"

int t1_translate_space(struct t1 *t1, json_t *space);
