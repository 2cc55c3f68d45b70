sparse: 128
