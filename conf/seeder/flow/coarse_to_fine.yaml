_target_: vos.seeding.flow.CoarseToFineFlow
