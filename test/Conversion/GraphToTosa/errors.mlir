// RUN: not xla-opt %s --split-input-file --graph-to-tosa 2>&1 | FileCheck %s

// What only follows from a dynamic shape is not listed.
// CHECK: error: these have no form in TOSA
// CHECK-NEXT: note: input of a dynamic shape: 1 node, 'rows'
// CHECK-NEXT: note: where that gives a dynamic shape: 1 node, 'found'
// CHECK-NEXT: note: custom op Scale: 2 nodes, such as 'first'
// CHECK-NEXT: note: bitcast of a float: 1 node, 'bits'
// CHECK-NEXT: note: cast that gives float64: 1 node, 'wide'
// CHECK-NEXT: note: add whose constant was elided: 1 node, 'biased'
// CHECK-NEXT: note: on import, --input-shape
func.func @main(%x: tensor<?xf32> {graph.name = "rows"}, %mask: tensor<4xi1>, %y: tensor<4xf32>)
    -> (tensor<?xf32>, tensor<?x1xi64>, tensor<4xi32>, tensor<4xf64>, tensor<4xf32>) {
  %0 = graph.exp %x : tensor<?xf32>
  %1 = graph.where %mask : (tensor<4xi1>) -> tensor<?x1xi64> loc("found")
  %2 = graph.custom "Scale"(%y) : (tensor<4xf32>) -> tensor<4xf32> loc("first")
  %3 = graph.custom "Scale"(%2) : (tensor<4xf32>) -> tensor<4xf32> loc("second")
  %4 = graph.bitcast %3 : tensor<4xf32> to tensor<4xi32> loc("bits")
  %5 = graph.cast %y : tensor<4xf32> to tensor<4xf64> loc("wide")
  %bias = graph.constant dense_resource<__elided__> : tensor<4xf32>
  %6 = graph.add %y, %bias : tensor<4xf32> loc("biased")
  return %0, %1, %4, %5, %6 : tensor<?xf32>, tensor<?x1xi64>, tensor<4xi32>, tensor<4xf64>, tensor<4xf32>
}

// -----

!x = tensor<1x3x!quant.uniform<i16:f32, 0.5:9>>
!w = tensor<3x3x!quant.uniform<i8:f32, 0.125>>
!fine = tensor<1x3x!quant.uniform<i16:f32, 1.0e-12>>

// CHECK: error: these have no form in TOSA
// CHECK-NEXT: note: dense on 16 bits with a zero point: 1 node, 'layer'
// CHECK-NEXT: note: quantize whose result has far too fine a scale: 1 node, 'finer'
func.func @main(%x: !x, %w: !w) -> !fine {
  %0 = graph.dense %x, %w : (!x, !w) -> !x loc("layer")
  %1 = graph.quantize %0 : !x to !fine loc("finer")
  return %1 : !fine
}

// -----

// CHECK: error: the result does not fit its tosa.target_env
// CHECK-NEXT: note: 'tosa.exp' op {{.*}}pro_fp{{.*}}: 1 node, 'power'
module attributes {tosa.target_env = #tosa.target_env<specification_version = "1.0",
    level = "8k", profiles = [pro_int], extensions = [int4]>} {
  func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
    %0 = graph.exp %x : tensor<4xf32> loc("power")
    return %0 : tensor<4xf32>
  }
}

// -----

// CHECK: error: this module has tf ops; run --tf-functionalize first
func.func @main(%x: !tf.value) -> !tf.value {
  %0 = "tf.Neg"(%x) : (!tf.value) -> !tf.value
  return %0 : !tf.value
}
