// Each signature has layers of one kind, which are hard to share out by rows.

func.func @few_rows(%x: tensor<1x7x7x160xf32>) -> tensor<1x7x7x1000xf32> {
  %w = graph.constant dense<0.1> : tensor<1000x1x1x160xf32>
  %0 = graph.conv2d %x, %w same : (tensor<1x7x7x160xf32>, tensor<1000x1x1x160xf32>) -> tensor<1x7x7x1000xf32>
  return %0 : tensor<1x7x7x1000xf32>
}

func.func @few_columns(%x: tensor<500x256xf32>) -> tensor<500x128xf32> {
  %w = graph.constant dense<0.1> : tensor<128x256xf32>
  %0 = graph.dense %x, %w : (tensor<500x256xf32>, tensor<128x256xf32>) -> tensor<500x128xf32>
  return %0 : tensor<500x128xf32>
}

func.func @one_row(%x: tensor<1x512xf32>) -> tensor<1x1000xf32> {
  %w = graph.constant dense<0.1> : tensor<1000x512xf32>
  %0 = graph.dense %x, %w : (tensor<1x512xf32>, tensor<1000x512xf32>) -> tensor<1x1000xf32>
  return %0 : tensor<1x1000xf32>
}

func.func @three_matrices(%x: tensor<3x128x128xf32>) -> tensor<3x128x128xf32> {
  %0 = graph.matmul %x, %x : (tensor<3x128x128xf32>, tensor<3x128x128xf32>) -> tensor<3x128x128xf32>
  return %0 : tensor<3x128x128xf32>
}

func.func @depthwise(%x: tensor<1x7x7x1160xf32>) -> tensor<1x7x7x1160xf32> {
  %w = graph.constant dense<0.1> : tensor<1x5x5x1160xf32>
  %0 = graph.depthwise_conv2d %x, %w same : (tensor<1x7x7x1160xf32>, tensor<1x5x5x1160xf32>) -> tensor<1x7x7x1160xf32>
  return %0 : tensor<1x7x7x1160xf32>
}

func.func @winograd(%x: tensor<1x14x14x256xf32>) -> tensor<1x12x12x256xf32> {
  %w = graph.constant dense<0.1> : tensor<256x3x3x256xf32>
  %0 = graph.conv2d %x, %w valid : (tensor<1x14x14x256xf32>, tensor<256x3x3x256xf32>) -> tensor<1x12x12x256xf32>
  return %0 : tensor<1x12x12x256xf32>
}

func.func @chain(%x: tensor<1x64x64x16xf32>) -> tensor<1x64x64x48xf32> {
  %w = graph.constant dense<0.1> : tensor<48x1x1x16xf32>
  %d = graph.constant dense<0.1> : tensor<1x3x3x48xf32>
  %0 = graph.conv2d %x, %w same : (tensor<1x64x64x16xf32>, tensor<48x1x1x16xf32>) -> tensor<1x64x64x48xf32>
  %1 = graph.depthwise_conv2d %0, %d same : (tensor<1x64x64x48xf32>, tensor<1x3x3x48xf32>) -> tensor<1x64x64x48xf32>
  return %1 : tensor<1x64x64x48xf32>
}

func.func @mean_of_a_large_image(%x: tensor<1x64x60x48xf32>) -> tensor<1x48xf32> {
  %0 = graph.reduce mean %x axes [1, 2] : (tensor<1x64x60x48xf32>) -> tensor<1x48xf32>
  return %0 : tensor<1x48xf32>
}

func.func @mean_of_many_channels(%x: tensor<1x14x14x1024xf32>) -> tensor<1x1024xf32> {
  %0 = graph.reduce mean %x axes [1, 2] : (tensor<1x14x14x1024xf32>) -> tensor<1x1024xf32>
  return %0 : tensor<1x1024xf32>
}
