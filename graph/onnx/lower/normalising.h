/* Softmax and norms, for the operators that are built on them. @axes is a mask. */
#pragma once

#include "graph/onnx/lower/build.h"

struct tensor *softmax(struct lowering *l, struct tensor *x, unsigned axes);
struct tensor *log_softmax(struct lowering *l, struct tensor *x, unsigned axes);
