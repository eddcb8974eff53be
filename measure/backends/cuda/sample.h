/* What the host and the utility kernels share around one timed call, in C and in CUDA. */
#ifndef SAMPLE_H
#define SAMPLE_H

/* Each multiprocessor counts its own cycles. */
struct stamp {
	unsigned long long cycles, nanoseconds, multiprocessor;
};

struct sample {
	unsigned is_queued; /* the host has submitted the whole call */
	unsigned was_late;  /* and the gate gave up waiting for that */
	struct stamp before, after;
};

#endif
