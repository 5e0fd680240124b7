accelerator: auto # cpu, cuda or mps
devices: 1
num_nodes: 1
precision: auto # bf16 where the hardware has it, else 32
