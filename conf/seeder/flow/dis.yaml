_target_: vos.video.flow.InverseSearchFlow
