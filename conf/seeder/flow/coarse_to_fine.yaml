_target_: vos.pixels.flow.CoarseToFineFlow
