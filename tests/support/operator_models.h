/* A few models that between them use each body of a kernel and each kind of function. */
#pragma once

#include <stddef.h>

static const char *const operator_models[] = {
	"input x float32[2,3,5,4]; a = Resize x _ [1.0,1,1.5,1] mode=cubic; b = Resize a _ "
	"[1.0,1,1,2];"
	"c = ReduceMax b axes=[2]; d = CumSum c 3 reverse=1; e f = TopK x [3] axis=2;"
	"g = ScatterElements x f e axis=2 reduction=mul; h = Trilu x; output d g h",

	"input x float32[4,2,3]; const w float32[1,20,3]; const r float32[1,20,5];"
	"a b c = LSTM x w r float32[1,40] int32[2]:4,2 _ _ float32[1,15] direction=reverse "
	"clip=0.5;"
	"_ d = GRU x float32[1,15,3] float32[1,15,5] float32[1,30]; output a b c d",

	"input x float32[2,7]; a = Mish x; b = Softplus a; c = Log b; d = Sin c; e = Elu d;"
	"f = HardSwish e; g = Atan f; h = Mod g 3.0; i = Neg h; j = Abs i; k = Max j x;"
	"q = QuantizeLinear x 0.0078125 int8[]:3; r = DequantizeLinear q 0.5 int8[]:1;"
	"u = Cast q to=uint16; v = BitShift u uint16[]:2 direction=RIGHT; w = Div v u;"
	"s = Cast x to=float16; t = Cast s to=bfloat16; n = Cast t to=float32;"
	"o = Cast x to=float64; p = Gelu o; m = Softmax p; output k r w n m",
	NULL,
};
