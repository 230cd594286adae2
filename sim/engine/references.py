"""How compiled rules are given the model and the tables. It changes their speed, and no result."""

from collections.abc import Mapping
from functools import partial
from operator import getitem, setitem
from typing import Any

from numba.core import cgutils, types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
)


class _Reference(types.Type):
    """The address of a named tuple. By value, each call would spell out its every number."""

    def __init__(self, shape: Any) -> None:
        self.shape = shape
        super().__init__(shape.instance_class.__name__)


class _Table(types.Array):
    """An array whose index is never negative, which saves a check on each use."""


register_model(_Reference)(models.OpaqueModel)
register_model(_Table)(models.ArrayModel)


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = _Reference

    def generic_resolve(self, reference: _Reference, name: str) -> Any:
        field = reference.shape[reference.shape.fields.index(name)]
        return _Table(field.dtype, 1, "C") if isinstance(field, types.Array) else field


@lower_getattr_generic(_Reference)  # type: ignore[untyped-decorator]
def _read_field(context: Any, builder: Any, reference: _Reference, address: Any, name: str) -> Any:
    whole = builder.bitcast(address, context.get_value_type(reference.shape).as_pointer())
    place = reference.shape.fields.index(name)
    return builder.load(cgutils.gep_inbounds(builder, whole, 0, place))


def _unsigned(operation: Any, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Numba's own `operation` on an array, with the index taken as unsigned."""
    table, _, *item = signature.args
    unsigned = signature.return_type(table.dtype[::1], types.uintp, *item)
    return context.get_function(operation, unsigned)(builder, arguments)


lower_builtin(getitem, _Table, types.intp)(partial(_unsigned, getitem))
lower_builtin(setitem, _Table, types.intp, types.Any)(partial(_unsigned, setitem))


def referrer(constants: Mapping[str, Any]) -> Any:
    """A compiled function that refers to a copy of a named tuple, with these fields as constants.

    The copy lasts until its caller returns.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        [shape], [value] = signature.args, arguments
        for name, constant in constants.items():
            place = shape.fields.index(name)
            fixed = context.get_constant_generic(builder, shape[place], constant)
            value = builder.insert_value(value, fixed, place)
        return builder.bitcast(cgutils.alloca_once_value(builder, value), cgutils.voidptr_t)

    return intrinsic(lambda typing_context, shape: (_Reference(shape)(shape), generate))
