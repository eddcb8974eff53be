/* Recognises a GPU by its name, however that is spelled, and tells how alike two are. */
#pragma once

#include "task/target/gpu_table.h"
#include "task/target/target.h"

struct gpu {
	enum gpu_vendor vendor;			     /* may be known where the rest is not */
	const struct gpu_architecture *architecture; /* or NULL */
	const struct gpu_card *card;		     /* or NULL */
};

/* From a name such as "GeForce RTX 3090", "rtx3090" or "gfx90a". */
struct gpu gpu_of_name(const char *name);
/* From the model, unless the kind or a stated architecture rules that out. */
struct gpu gpu_of_model(const struct target *target);
/* The same, or else from -arch or -mcpu. */
struct gpu gpu_of_target(const struct target *target);

/* The kind of target for a vendor's own API, such as "cuda". NULL for no vendor. */
const char *gpu_vendor_kind(enum gpu_vendor vendor);
/* No vendor for a kind that serves several. */
enum gpu_vendor gpu_vendor_of_kind(const char *kind);

/* True for one chip, even on boards with other connectors or memory. */
bool gpu_is_same_card(const struct gpu *a, const struct gpu *b);
/* About 1 for each generation between them. */
double gpu_distance(const struct gpu *a, const struct gpu *b);
