/* What to call a recording's task and its machine, from what the file and the user say. */
#pragma once

#include "formats/recordings/facts.h"
#include "formats/recordings/recording.h"

void recording_choose_name(const struct recording_facts *facts, const struct recording_hints *hints,
			   struct text *name);
int recording_choose_target(const struct recording_facts *facts,
			    const struct recording_hints *hints, char **out, struct error *err);
