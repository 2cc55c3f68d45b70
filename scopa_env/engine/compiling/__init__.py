"""What turns Python into machine code: the decorators, the cache and the intrinsics."""
