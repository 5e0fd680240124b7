_target_: vos.video.flow.CoarseToFineFlow
