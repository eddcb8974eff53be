/* An AutoTVM config as macros. It may come from anyone, so nothing in it is taken for code. */
#pragma once

#include "task/source/macros.h"

/*
 * Each knob becomes TVM_name, and a list's items TVM_name_0 and so on. Other characters than
 * letters and digits become "_" in names. Strings become C literals, with those escaped.
 */
void macros_of_tvm_answer(struct text *text, const char *answer, macro_writer *write);
/* Call it first. ERR_INPUT if two knobs would be one macro, as a list "t" and a "t_0" would. */
int tvm_answer_check_macros(const char *answer, struct error *err);
