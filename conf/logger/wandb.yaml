_target_: vos.reporting.weights_and_biases.WandbDashboard
project: vos
entity: null
offline: false # it records offline anyway if there is no login
worst: 5 # videos whose frames and overlays are logged
checkpoints: false # true logs best.ckpt as an artifact
