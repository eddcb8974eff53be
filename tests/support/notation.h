/*
 * ONNX models as a few lines of text. Spaces part words, and a newline or a semicolon statements.
 *
 *     opset 11                          17 unless given
 *     input x float32[n,3,?]            n is symbolic and ? open; with no brackets, any rank
 *     const w float32[4,3] listed       in the typed field, and not in raw_data
 *     const b float32[4] location=b.bin offset=8
 *     y mask = Dropout x _ seed=1       _ is left out; the attribute "name" names the node
 *     value y float32[n,3]              declares the shape of a node's result
 *     output y mask
 *
 *     graph g                           up to "end", a subgraph for attributes such as body=graph:g
 *     function my.F a b -> c k=0.5      up to "end", a function, in which alpha=@k refers to k
 *
 * A tensor may also stand for a node's input or an attribute's value. It is one of:
 *
 *     float32[2,2]:1,2,3,4              these values, even if they are too few or too many
 *     float32[2,2]~0.5,2                seeded values in this range, by default -1 to 1
 *     3   0.5   [1,2]   [0.5,2]         int64 or, with a point, float32
 *
 * In a name, %XX is a byte. An operator may have a domain: com.example.Gelu.
 */
#pragma once

#include "base/text.h"

/* Adds the bytes of the .onnx file. Only the notation is checked, so a model may be wrong. */
int notation_compile(const char *notation, struct text *out, struct error *err);
