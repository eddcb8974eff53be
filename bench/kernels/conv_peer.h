/* A shared object that enters runners in conv-race. bench/kernels/conv builds them for this host.
 */
#pragma once

#include "bench/common/race.h"
#include "bench/kernels/layer.h"

/*
 * Prepares its @way-th way to do the layer. Returns 1 with a runner, 0 if that way does not apply,
 * and -1 past the last. A rival has then run once, and left its result in the layer's y.
 */
typedef int peer_entry(const struct layer *layer, int way, struct runner *out);
peer_entry peer_enter;
