/* Answers and results in words, for people. */
#pragma once

#include "base/clock.h"
#include "protocol/answer.h"

/* "A=1 B=2", for our configs and for AutoTVM's. */
void text_add_config(struct text *text, json_t *config);
/* Up to @most of the values in which it differs from @base. Without one, all its values. */
void text_add_changes(struct text *text, json_t *config, const json_t *base, size_t most);
/* The time or the figure. */
struct duration_text timing_format(struct timing timing);
/* Such as "41.2 us, 12.7 GFLOP/s, 1.31x the default's speed". Zeros leave their part out. */
void text_add_timing_summary(struct text *text, struct timing timing, double operations);
void text_add_interval(struct text *text, struct interval interval);
/* The "text" format. With @operations above zero it has a rate too. */
void text_add_answer_summary(struct text *text, const struct answer *answer, double operations);
/* The same, but of many parameters it has only those that differ from @base, if there is one. */
void text_add_answer_changes(struct text *text, const struct answer *answer, const json_t *base,
			     double operations);
