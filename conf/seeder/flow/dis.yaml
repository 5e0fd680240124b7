_target_: vos.seeding.flow.InverseSearchFlow
