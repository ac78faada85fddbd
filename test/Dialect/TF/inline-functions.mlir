// RUN: xla-opt %s --tf-inline-functions --split-input-file --verify-diagnostics | FileCheck %s

// The weight goes round the loop unchanged, so the body reads it directly.
// CHECK-LABEL: @loop
// CHECK-NEXT: %[[LOOP:.*]]:2 = tf.while(%arg0, %arg1)
// CHECK:      } do {
// CHECK-NEXT: ^bb0(%[[X:.*]]: !tf.value, %{{.*}}: !tf.value):
// CHECK-NEXT:   tf.if %[[X]]
// CHECK-NEXT:     "tf.Mul"(%[[X]], %arg1)
// CHECK:      %[[KEPT:.*]] = "tf.Other"(%[[LOOP]]#0)
// CHECK-NEXT: return %[[KEPT]], %arg1
// CHECK-NOT: func.func
func.func @loop(%x: !tf.value, %w: !tf.value) -> (!tf.value, !tf.value) {
  %0:2 = "tf.While"(%x, %w) {cond = @first, body = @body} : (!tf.value, !tf.value) -> (!tf.value, !tf.value)
  %1 = "tf.Other"(%0#0) : (!tf.value) -> !tf.value
  return %1, %0#1 : !tf.value, !tf.value
}
func.func private @body(%x: !tf.value, %w: !tf.value) -> (!tf.value, !tf.value) {
  %0 = "tf.StatelessIf"(%x, %x, %w) {then_branch = @scale, else_branch = @first} : (!tf.value, !tf.value, !tf.value) -> !tf.value
  return %0, %w : !tf.value, !tf.value
}
func.func private @scale(%x: !tf.value, %w: !tf.value) -> !tf.value {
  %0 = "tf.Mul"(%x, %w) : (!tf.value, !tf.value) -> !tf.value
  return %0 : !tf.value
}
func.func private @first(%x: !tf.value, %w: !tf.value) -> !tf.value {
  return %x : !tf.value
}

// -----

func.func @main() {
  "tf.PartitionedCall"() {f = @again} : () -> ()
  return
}
func.func private @again() {
  // expected-error @+1 {{it is part of a cycle of calls}}
  "tf.PartitionedCall"() {f = @again} : () -> ()
  return
}

// -----

func.func @main() {
  // expected-error @+1 {{the function that it calls is missing}}
  "tf.PartitionedCall"() {f = @nowhere} : () -> ()
  return
}
