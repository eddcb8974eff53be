/* Between the host and an instance: weights and inputs in, any tensor out. */
#pragma once

#include "graph/exec/instance.h"

/* Loads the weights and the inputs. Inputs with no value get @seed's. */
int instance_load(struct instance *instance, uint64_t seed, struct error *err);
/* A dense copy of any tensor that is alive. */
int instance_read(struct instance *instance, const struct tensor *tensor, struct arena *arena,
		  struct array *out, struct error *err);
/* As node_evaluate(), for what the node's inputs now hold on the device. */
int instance_evaluate(struct instance *instance, const struct node *node, struct arena *arena,
		      struct array results[MAX_OUTPUTS], struct error *err);
