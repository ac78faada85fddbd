xlakit_tablegen_pair(Dialect/Graph/GraphBase.td Dialect dialect -dialect=graph)
xlakit_tablegen_pair(Dialect/Graph/GraphBase.td Enums enum)
xlakit_tablegen_pair(Dialect/Graph/GraphBase.td Types typedef -typedefs-dialect=graph)
xlakit_tablegen_pair(Dialect/Graph/GraphInterfaces.td "" op-interface)
foreach(family Structure Elementwise Network Reduction Layout Indexing List
               State Recurrent)
  xlakit_tablegen_pair(Dialect/Graph/${family}Ops.td "" op)
endforeach()
xlakit_tablegen(Transforms/Passes.td .h.inc -gen-pass-decls -name Transforms)
xlakit_tablegen(Conversion/Passes.td .h.inc -gen-pass-decls -name Conversion)

xlakit_tablegen_pair(Dialect/TF/TFOps.td Dialect dialect -dialect=tf)
xlakit_tablegen_pair(Dialect/TF/TFOps.td Types typedef -typedefs-dialect=tf)
xlakit_tablegen_pair(Dialect/TF/TFOps.td "" op)
xlakit_tablegen(Dialect/TF/Passes.td .h.inc -gen-pass-decls -name TF)

xlakit_tablegen_pair(Dialect/Accel/AccelOps.td Dialect dialect -dialect=accel)
xlakit_tablegen_pair(Dialect/Accel/AccelOps.td Attrs attrdef -attrdefs-dialect=accel)
xlakit_tablegen_pair(Dialect/Accel/AccelOps.td "" op)
