tokens: 32
