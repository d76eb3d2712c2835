"""Vectors of 16 floats for numba kernels, and the panel layout that they read.

LLVM's own vectoriser needs long loops; the solvers' inner loops are a few dozen entries long.
These vectors compile to whatever the processor has. Loads and stores take an offset into a
contiguous array and check no bounds. After editing this file, delete the kernels' `__pycache__`.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

LANES = 16
intrinsic: Any = extending.intrinsic  # Its own annotations hide that calls omit `typing`.
_FLAGS = ("contract", "reassoc", "nsz")


def to_panels(atoms: np.ndarray, width: int = LANES) -> np.ndarray:
    """Lay n x d atoms out as (n / width) x d x width, padded with zero atoms."""
    padded = np.zeros((-(-len(atoms) // width) * width, atoms.shape[1]), atoms.dtype)
    padded[: len(atoms)] = atoms
    return np.ascontiguousarray(padded.reshape(-1, width, atoms.shape[1]).transpose(0, 2, 1))


class Vector(types.Type):
    def __init__(self, dtype: types.Float) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, LANES))


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    vector = context.get_value_type(Vector(array_type.dtype))
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())


def _shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes)
    return builder.shuffle_vector(vector, vector, mask)


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args), align=1)

    return Vector(array.dtype)(array, types.intp), build


@intrinsic
def store(typing: Any, array: Any, offset: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, array, *args[:2]), align=1)

    return types.void(array, types.intp, Vector(array.dtype)), build


@intrinsic
def splat(typing: Any, like: Any, value: Any) -> Any:
    """`value` in every lane, with the precision of the array `like`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        empty = ir.Constant(context.get_value_type(signature.return_type), ir.Undefined)
        first = builder.insert_element(empty, args[1], ir.IntType(32)(0))
        return _shuffle(builder, first, [0] * LANES)

    return Vector(like.dtype)(like, like.dtype), build


@intrinsic
def absolute(typing: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind, name = args[0].type, f"llvm.fabs.v{LANES}f{vector.dtype.bitwidth}"
        function = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(kind, [kind]), name
        )
        return builder.call(function, args)

    return vector(vector), build


@intrinsic
def at_least(typing: Any, vector: Any, floor: Any) -> Any:
    """A bit mask of the lanes in which `vector >= floor`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        mask = builder.bitcast(builder.fcmp_ordered(">=", *args), ir.IntType(LANES))
        return builder.zext(mask, ir.IntType(64))

    return types.int64(vector, vector), build


@intrinsic
def lowest_bit(typing: Any, mask: Any) -> Any:
    """The first lane that is set in a non-zero mask."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.true_bit)

    return types.int64(types.int64), build


def _lanewise(combine: Callable[..., Any]) -> Any:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        return left(left, left), lambda context, builder, signature, args: combine(builder, *args)

    return apply


def _across_lanes(combine: Callable[..., Any]) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = args[0]
        while (count := vector.type.count) > 1:
            lanes = list(range(count))
            halves = lanes[: count // 2], lanes[count // 2 :]
            vector = combine(builder, *(_shuffle(builder, vector, half) for half in halves))
        return builder.extract_element(vector, ir.IntType(32)(0))

    @intrinsic
    def apply(typing: Any, vector: Any) -> Any:
        return vector.dtype(vector), build

    return apply


def _arithmetic(instruction: str) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_FLAGS)


def _choice(comparison: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


def _define(instruction: str, *operators: Callable[..., Any]) -> None:
    apply = _lanewise(_arithmetic(instruction))

    def select(left, right):  # type: ignore[no-untyped-def]  # numba compares the annotations
        return (lambda left, right: apply(left, right)) if isinstance(left, Vector) else None

    for symbol in operators:
        overload(symbol)(select)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul)
maximum, minimum = _lanewise(_choice(">")), _lanewise(_choice("<"))
total, largest = _across_lanes(_arithmetic("fadd")), _across_lanes(_choice(">"))
