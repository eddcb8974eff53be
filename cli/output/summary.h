/* Answers and results in words, for people. */
#pragma once

#include "base/clock.h"
#include "protocol/answer.h"

/* "A=1 B=2", for our configs and for AutoTVM's. */
void text_add_config(struct text *text, json_t *config);
/* The time or the figure. */
struct duration_text timing_format(struct timing timing);
/* Such as "41.2 us, 12.7 GFLOP/s, 1.31x the default's speed". Zeros leave their part out. */
void text_add_timing_summary(struct text *text, struct timing timing, double operations);
/* The "text" format. With @operations above zero it has a rate too. */
void text_add_answer_summary(struct text *text, const struct answer *answer, double operations);
