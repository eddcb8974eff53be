/* Compares the target of a query with that of a record. */
#pragma once

#include "task/target/target.h"

/* True if both state an attribute, or tell a fact, and disagree on it. */
bool target_conflicts(const struct target *a, const struct target *b);
/* One kind and model with nothing in conflict is one machine, whose times can be compared. */
bool target_same_machine(const struct target *a, const struct target *b);
/*
 * The limit on threads per block that holds for a record from @origin. TVM prints
 * -max_num_threads=256 when nobody stated one, so that value rules out neither a record of the same
 * model, nor one that ran under the same option.
 */
int64_t target_thread_limit(const struct target *asked, const struct target *origin);
/* Takes from @other the facts that @target only assumes. */
void target_borrow_facts(struct target *target, const struct target *other);
