/* The other members, as they last announced themselves. Any thread may ask. */
#pragma once

#include "daemon/fleet/message.h"
#include "daemon/fleet/selector.h"

struct roster;

struct roster *roster_new(void);
void roster_free(struct roster *roster);

/* Takes over what @announcement holds. */
void roster_note(struct roster *roster, struct announcement *announcement);
void roster_drop_silent(struct roster *roster);
/* After a time without the broker, in which nobody could be heard. */
void roster_extend(struct roster *roster);

size_t roster_size(struct roster *roster);
bool roster_has(struct roster *roster, const char *member);
/* Of the devices that fit. */
size_t roster_count(struct roster *roster, const struct selector *selector);
/* Among the models that fit, a new device of the one that has most. Leaves NULL for none. */
int roster_choose(struct roster *roster, const struct selector *selector, struct device **out,
		  struct error *err);
/* Appends {"name", "member", "devices"} for each, by name. */
void roster_list(struct roster *roster, json_t *list);
