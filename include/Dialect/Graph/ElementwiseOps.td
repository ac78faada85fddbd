//===- ElementwiseOps.td - Arithmetic and activations ------*- tablegen -*-===//

#ifndef XLAKIT_DIALECT_GRAPH_ELEMENTWISEOPS_TD
#define XLAKIT_DIALECT_GRAPH_ELEMENTWISEOPS_TD

include "Dialect/Graph/GraphInterfaces.td"

class Graph_ElementwiseOp<string mnemonic, string text, list<Trait> traits>
    : Graph_TensorOp<mnemonic, traits # [Graph_Broadcasting]> {
  let summary = text;
  let extraClassDefinition = [{
    Shape $cppClass::inferShape(ShapeContext &context) {
      return context.broadcast((*this)->getOperands());
    }
  }];
}

//===----------------------------------------------------------------------===//
// One operand
//===----------------------------------------------------------------------===//

class Graph_UnaryOp<string mnemonic, string text, Type type = Graph_RealTensor,
                    dag attributes = (ins), string syntax = "">
    : Graph_ElementwiseOp<mnemonic, text,
                          [Graph_SameElementKind<["input", "result"]>]> {
  let arguments = !con((ins type:$input), attributes);
  let results = (outs type:$result);
  let assemblyFormat = "$input " # syntax #
      " attr-dict `:` custom<Signature>(type($result), type($input))";
}

def Graph_AbsOp : Graph_UnaryOp<"abs", "Magnitude", Graph_NumberTensor>;
def Graph_NegOp : Graph_UnaryOp<"neg", "Negation", Graph_NumberTensor>;
def Graph_SignOp : Graph_UnaryOp<"sign", "-1, 0 or 1", Graph_NumberTensor>;
def Graph_NotOp : Graph_UnaryOp<"not", "Logical or bitwise not", Graph_BitTensor>;
def Graph_FloorOp : Graph_UnaryOp<"floor", "Rounds down">;
def Graph_CeilOp : Graph_UnaryOp<"ceil", "Rounds up">;
def Graph_RoundOp : Graph_UnaryOp<"round", "Rounds to nearest, ties to even">;
def Graph_SqrtOp : Graph_UnaryOp<"sqrt", "Square root">;
def Graph_RsqrtOp : Graph_UnaryOp<"rsqrt", "`1 / sqrt(x)`">;
def Graph_ExpOp : Graph_UnaryOp<"exp", "Exponential">;
def Graph_Expm1Op : Graph_UnaryOp<"expm1", "`exp(x) - 1`, accurate near 0">;
def Graph_LogOp : Graph_UnaryOp<"log", "Natural logarithm">;
def Graph_Log1pOp : Graph_UnaryOp<"log1p", "`log(1 + x)`, accurate near 0">;
def Graph_SinOp : Graph_UnaryOp<"sin", "Sine">;
def Graph_CosOp : Graph_UnaryOp<"cos", "Cosine">;
def Graph_TanOp : Graph_UnaryOp<"tan", "Tangent">;
def Graph_AsinOp : Graph_UnaryOp<"asin", "Inverse sine">;
def Graph_AcosOp : Graph_UnaryOp<"acos", "Inverse cosine">;
def Graph_AtanOp : Graph_UnaryOp<"atan", "Inverse tangent">;
def Graph_SinhOp : Graph_UnaryOp<"sinh", "Hyperbolic sine">;
def Graph_CoshOp : Graph_UnaryOp<"cosh", "Hyperbolic cosine">;
def Graph_TanhOp : Graph_UnaryOp<"tanh", "Hyperbolic tangent">;
def Graph_AsinhOp : Graph_UnaryOp<"asinh", "Inverse hyperbolic sine">;
def Graph_AcoshOp : Graph_UnaryOp<"acosh", "Inverse hyperbolic cosine">;
def Graph_AtanhOp : Graph_UnaryOp<"atanh", "Inverse hyperbolic tangent">;
def Graph_ErfOp : Graph_UnaryOp<"erf", "The error function">;
def Graph_ErfcOp : Graph_UnaryOp<"erfc", "`1 - erf(x)`, accurate for large `x`">;
def Graph_LogisticOp : Graph_UnaryOp<"logistic", "`1 / (1 + exp(-x))`">;
def Graph_EluOp : Graph_UnaryOp<"elu", "`x < 0 ? exp(x) - 1 : x`">;
def Graph_HardSwishOp : Graph_UnaryOp<"hard_swish", "`x * relu6(x + 3) / 6`">;

def Graph_GeluOp : Graph_UnaryOp<"gelu",
    "`x` times the normal distribution's integral, or its tanh approximation",
    Graph_RealTensor, (ins UnitAttr:$approximate),
    "(`approximate` $approximate^)?">;

def Graph_LeakyReluOp : Graph_UnaryOp<"leaky_relu", "`x > 0 ? x : alpha * x`",
    Graph_RealTensor, (ins F32Attr:$alpha), "`alpha` $alpha">;

def Graph_ClampOp : Graph_UnaryOp<"clamp", "Limits values to a range",
    Graph_NumberTensor,
    (ins OptionalAttr<F32Attr>:$min, OptionalAttr<F32Attr>:$max),
    "(`min` $min^)? (`max` $max^)?"> {
  let description = [{
    Every kind of ReLU, fused or not. The bounds are real values, also for a
    quantized tensor. A NaN stays a NaN.

    ```mlir
    %0 = graph.clamp %x min 0.0 max 6.0 : tensor<4xf32>
    ```
  }];
  let hasVerifier = 1;
  let hasFolder = 1;
}

//===----------------------------------------------------------------------===//
// Conversions
//===----------------------------------------------------------------------===//

class Graph_ConvertOp<string mnemonic, string text, Type from, Type to>
    : Graph_ElementwiseOp<mnemonic, text, []> {
  let arguments = (ins from:$input);
  let results = (outs to:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `to` type($result)";
}

def Graph_CastOp : Graph_ConvertOp<"cast", "Converts to another element type",
                                   Graph_PlainTensor, Graph_PlainTensor> {
  let description = [{
    A float is truncated to an integer, and saturates at the limits of a signed
    integer of at least 32 bits; a NaN gives 0. Integers wrap. Anything but zero
    is true.
  }];
  let hasFolder = 1;
}

def Graph_BitcastOp : Graph_ConvertOp<"bitcast",
    "The same bits as another type of the same width", Graph_NumberTensor,
    Graph_NumberTensor> {
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Graph_QuantizeOp : Graph_ConvertOp<"quantize",
    "Rounds to the nearest quantized value", Graph_RealTensor,
    Graph_QuantTensor>;
def Graph_DequantizeOp : Graph_ConvertOp<"dequantize",
    "`scale * (stored - zeroPoint)`", Graph_QuantTensor, Graph_FloatTensor>;

//===----------------------------------------------------------------------===//
// Two or three operands
//===----------------------------------------------------------------------===//

class Graph_BinaryOp<string mnemonic, string text,
                     Type type = Graph_NumberTensor>
    : Graph_ElementwiseOp<mnemonic, text,
                          [Graph_SameElementKind<["lhs", "rhs", "result"]>]> {
  let arguments = (ins type:$lhs, type:$rhs);
  let results = (outs type:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs attr-dict `:`
    custom<Signature>(type($result), type($lhs), type($rhs))
  }];
}

let hasFolder = 1 in {
  def Graph_AddOp : Graph_BinaryOp<"add", "Sum; integers wrap">;
  def Graph_SubOp : Graph_BinaryOp<"sub", "Difference; integers wrap">;
  def Graph_MulOp : Graph_BinaryOp<"mul", "Product; integers wrap">;
  def Graph_DivOp : Graph_BinaryOp<"div", "Quotient; integers round to zero">;
}
def Graph_RemOp : Graph_BinaryOp<"rem", "Remainder with the sign of `lhs`">;
def Graph_FloorDivOp : Graph_BinaryOp<"floor_div", "Quotient, rounded down">;
def Graph_FloorModOp : Graph_BinaryOp<"floor_mod",
    "Remainder with the sign of `rhs`">;
def Graph_PowOp : Graph_BinaryOp<"pow", "`lhs` to the power of `rhs`">;
def Graph_Atan2Op : Graph_BinaryOp<"atan2", "The angle of (`rhs`, `lhs`)",
    Graph_FloatTensor>;
def Graph_MinimumOp : Graph_BinaryOp<"minimum", "The smaller value, or NaN">;
def Graph_MaximumOp : Graph_BinaryOp<"maximum", "The larger value, or NaN">;
def Graph_SquaredDifferenceOp : Graph_BinaryOp<"squared_difference",
    "`(lhs - rhs) ^ 2`">;
def Graph_PreluOp : Graph_BinaryOp<"prelu", "`lhs >= 0 ? lhs : lhs * rhs`",
    Graph_RealTensor>;
def Graph_AndOp : Graph_BinaryOp<"and", "Logical or bitwise and", Graph_BitTensor>;
def Graph_OrOp : Graph_BinaryOp<"or", "Logical or bitwise or", Graph_BitTensor>;
def Graph_XorOp : Graph_BinaryOp<"xor", "Logical or bitwise xor", Graph_BitTensor>;
def Graph_ShiftRightOp : Graph_BinaryOp<"shift_right",
    "`lhs / 2^rhs`, rounded down; `rhs` is clamped to the bits there are",
    Graph_IndexTensor>;

def Graph_CompareOp : Graph_ElementwiseOp<"compare",
    "Compares values; only `ne` holds for a NaN",
    [Graph_SameElementKind<["lhs", "rhs"]>]> {
  let arguments = (ins Graph_Comparison:$predicate, Graph_Tensor:$lhs,
                       Graph_Tensor:$rhs);
  let results = (outs Graph_BoolTensor:$result);
  let assemblyFormat = "$predicate $lhs `,` $rhs" # signature;
}

def Graph_SelectOp : Graph_ElementwiseOp<"select",
    "`condition ? onTrue : onFalse`",
    [AllElementTypesMatch<["onTrue", "onFalse", "result"]>]> {
  let arguments = (ins Graph_BoolTensor:$condition, Graph_Tensor:$onTrue,
                       Graph_Tensor:$onFalse);
  let results = (outs Graph_Tensor:$result);
  let assemblyFormat = "operands" # signature;
}

#endif // XLAKIT_DIALECT_GRAPH_ELEMENTWISEOPS_TD
