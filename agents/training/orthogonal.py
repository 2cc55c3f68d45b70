"""The Newton-Schulz iteration that turns Muon's momentum into a direction."""

from typing import Any

# A NumPy array or a PyTorch tensor.
Matrix = Any
# A step maps each singular value x to ax + bx^3 + cx^5. Each has the coefficients that suit the
# range left by the one before (Amsel et al., 2025), so four do the work of Muon's usual five:
# they take every value from 0.0025 up into 0.66 to 1.18.
_STEPS = (
    (7.4667, -20.8158, 14.9559),
    (4.1170, -3.4893, 0.7622),
    (3.8135, -3.1340, 0.6781),
    (2.4386, -1.7821, 0.4001),
)


def _factor(gram: Matrix, a: float, b: float, c: float) -> Matrix:
    """a + b gram + c gram^2"""
    diagonal = slice(None, None, len(gram) + 1)
    factor = gram * c
    factor.reshape(-1)[diagonal] += b
    factor = factor @ gram
    factor.reshape(-1)[diagonal] += a
    return factor


def orthogonalised(matrix: Matrix) -> Matrix:
    """The matrix with its singular values moved close to 1."""
    rows, columns = matrix.shape
    if rows > columns:
        return orthogonalised(matrix.T).T
    gram = matrix @ matrix.T
    # No singular value's square is larger.
    bound = (gram.reshape(-1) @ gram.reshape(-1)) ** 0.5 + 1e-14
    gram /= bound
    factor = _factor(gram, *_STEPS[0])
    # The factors of a wide matrix are cheaper to gather in a square one, and to apply once.
    # That squares the rounding errors, and a GPU's TF32 products are too rough for it.
    wide = columns > 1.5 * rows and getattr(matrix, "is_cpu", True)
    result = factor / bound**0.5 if wide else factor @ matrix / bound**0.5
    for step in _STEPS[1:]:
        gram = factor @ gram @ factor if wide else result @ result.T
        factor = _factor(gram, *step)
        result = factor @ result
    return result @ matrix if wide else result
