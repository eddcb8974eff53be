libcommon_la_SOURCES += \
	expr/eval.c \
	expr/expr.c expr/expr.h \
	expr/function.c \
	expr/node.h \
	expr/operator.c \
	expr/parse.c \
	expr/value.c expr/value.h
