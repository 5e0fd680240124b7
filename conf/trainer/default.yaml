accelerator: auto # cpu, cuda or mps
devices: 1
num_nodes: 1
precision: auto # int8 on a CPU; elsewhere bf16 if the hardware has it, else 32
