_target_: vos.pixels.flow.InverseSearchFlow
