"""What plans and kernels agree on.

A plan is an array of 64-bit words. Addresses are absolute, and strides count bytes. Each step's kernel is called as
`kernel(fields, scratch, first, last)` to do the units of work from `first` to `last`, and returns 0 unless it refuses.
"""

SYMBOL_PREFIX = "burst_"

WORD = 8
FLOAT = 4
CACHE_LINE = 64

# A step in the plan's table: its kernel, the address of its fields, its units, and how many a thread takes at once.
STEP_WORDS = 4

# Element-wise chains run over blocks, with one scratch register for each value in the chain.
LANES = 16
BLOCK = 1024
REGISTERS = 24
REGISTER_BYTES = BLOCK * WORD + 3 * CACHE_LINE  # the odd spacing spreads the registers over the cache's sets
SCRATCH_BYTES = (1 + REGISTERS) * REGISTER_BYTES
# A chain's operand: its address, its element's size, its row and column strides, and the bytes to its buffer's end.
OPERAND_WORDS = 5

# A product is computed in tiles of TILE_ROWS rows by one or more panels of PANEL columns.
PANEL = 16
TILE_ROWS = 6
RUN = 4  # adjacent terms that share one look-up of their offset

ROW_SUM, ROW_MAX, ROW_FIRST_MAX = range(3)

_EVERY_TYPE = "add subtract multiply divide maximum minimum negative absolute less less_equal equal select"
_FLOATS = "sqrt floor ceil rint"
C_FUNCTIONS = ("exp", "log", "tanh", "erf", "expm1", "log1p", "sin", "cos", "pow")
_ACTIVATIONS = "relu leaky_relu sigmoid swish tanh"
_FUNCTIONS = {
    "float32": f"{_EVERY_TYPE} {_FLOATS} {_ACTIVATIONS} exp log box_muller half to_float64 to_int64",
    "float64": f"{_EVERY_TYPE} {_FLOATS} {' '.join(C_FUNCTIONS)} to_float32 to_int64",
    "int64": f"{_EVERY_TYPE} pow bitwise_and to_float32 to_float64",
}
_TYPED = [(kind, name) for kind, names in _FUNCTIONS.items() for name in names.split()]
OPCODES = {key: opcode for opcode, key in enumerate(_TYPED)}
