libcommon_la_SOURCES += \
	expr/eval.c expr/eval.h \
	expr/expr.c expr/expr.h \
	expr/function.c expr/function.h \
	expr/limits.h \
	expr/node.h \
	expr/operator.c expr/operator.h \
	expr/parse.c expr/parse.h \
	expr/term.c expr/term.h \
	expr/to_c.c expr/to_c.h \
	expr/value.c expr/value.h
