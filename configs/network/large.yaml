trunk: 256
blocks: 1
scorer: [128, 64]
critic: 256
