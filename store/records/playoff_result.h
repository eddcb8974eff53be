/* The result of a play-off, as the tuner hands it over. */
#pragma once

#include "protocol/trial.h"
#include "task/workload/filter.h"

struct playoff_result {
	const struct trial *places; /* from first place down */
	size_t count;
	size_t served;	      /* the rest were there only to be beaten */
	struct filter filter; /* that the candidates were chosen under */
};
