_target_: vos.datasets.base.Input
path: ${input}
