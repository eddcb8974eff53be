# Makes our onnx.proto from the installed one.

# With this option, the code would lack the names of fields, which our messages give.
/optimize_for/d

# Older releases lack these fields of functions.
/ attribute_proto = 11;/d
/ string overload = /d
/^message FunctionProto {/a repeated AttributeProto attribute_proto = 11; optional string overload = 13;
/^message NodeProto {/a optional string overload = 8;
