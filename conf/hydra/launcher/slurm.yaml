# One SLURM job for each job of the sweep, with a task for each device.
defaults:
  - submitit_slurm

_target_: hydra_plugins.vos.Slurm
timeout_min: 720
nodes: ${trainer.num_nodes}
tasks_per_node: ${trainer.devices}
gpus_per_node: ${trainer.devices}
cpus_per_task: 8
setup:
  - export SLURM_KILL_BAD_EXIT=1 # or the other ranks would wait for one that was refused
