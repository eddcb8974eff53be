/* The check of one entrant's first call, private to measure/check/. */
#pragma once

#include "measure/check/check.h"

/* A call that takes no longer is repeated wherever that tells us more. */
#define CHEAP_SECONDS 0.25

struct checking {
	struct truth *truth;
	struct entrant *entrant;
	struct verdict *verdict;
	bool gives_truth; /* as there was none */
	struct error *err;
};

/* check.c. Makes an untimed call, and checks what it must not have written to. */
int checking_call(struct checking *c, unsigned poison);
int checking_change_inputs(struct checking *c, enum input_set inputs, enum outlier outlier);

/* establish.c: chooses the inputs, and takes the entrant's outputs for them as the truth. */
int establish_truth(struct checking *c);

/* outliers.c: checks a reduction on inputs in which only the last element is extreme. */
int check_outliers(struct checking *c);
