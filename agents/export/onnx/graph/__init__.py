"""The game in ONNX operators: the engine's rules and knowledge, as far as features need them."""
