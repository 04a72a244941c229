"""Each operator in terms of a plan's tensors. `runtime.operators` defines what they mean."""

from runtime.backends.burst.fusion import BIASED_MATMUL, SWISH
from runtime.backends.burst.operators import elementwise, images, matrices, recurrent, reductions, sampling, shapes
from runtime.operators.call import Operator

OPERATORS: dict[str, Operator] = {
    **elementwise.OPERATORS,
    **images.OPERATORS,
    **matrices.OPERATORS,
    **recurrent.OPERATORS,
    **reductions.OPERATORS,
    **sampling.OPERATORS,
    **shapes.OPERATORS,
}
FUSED_OPERATORS: dict[str, Operator] = {BIASED_MATMUL: matrices.biased_matmul, SWISH: elementwise.activate}

SHAPING_OPERANDS: dict[str, tuple[int, ...]] = {
    **recurrent.SHAPING_OPERANDS,
    **reductions.SHAPING_OPERANDS,
    **shapes.SHAPING_OPERANDS,
}
"""The places of the inputs that decide the shape of the work. An operator gets those as arrays."""
