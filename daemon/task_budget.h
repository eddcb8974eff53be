/* The limits that a T1 task sets for its own jobs. */
#pragma once

#include "daemon/order.h"

/* Gives @order its task's budget, unless the request has one. It needs the workload. */
int order_take_task_budget(struct order *order, struct error *err);
