"""Compiling with Numba: its options, and its cache."""

import hashlib
import logging
import pickle
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize
from numba.extending import intrinsic

# Nothing allocates, so reference counting is off: it would otherwise cost more than the rules do.
OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
INLINED = OPTIONS | {"forceinline": True}

_log = logging.getLogger("sim")


def constant_setter(constants: Mapping[str, Any]) -> Any:
    """A compiled function that returns a named tuple with these fields set to constants."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        shape = signature.return_type
        [value] = arguments
        for name, constant in constants.items():
            place = shape.fields.index(name)
            fixed = context.get_constant_generic(builder, shape[place], constant)
            value = builder.insert_value(value, fixed, place)
        return value

    return intrinsic(lambda typing_context, shape: (shape(shape), generate))


def fingerprint_of_engine() -> int:
    """A number above 0 that changes with any edit to the engine's source."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return int(digest.hexdigest()[:15], 16) + 1


class _Zipped(caching.CompileResultCacheImpl):  # type: ignore[misc]
    """Damaged machine code would crash the process, and zlib refuses to unpack it."""

    def reduce(self, compiled: Any) -> bytes:
        return zlib.compress(serialize.dumps(super().reduce(compiled)))

    def rebuild(self, context: Any, zipped: bytes) -> Any:
        return super().rebuild(context, pickle.loads(zlib.decompress(zipped)))


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """Numba's cache, in which whatever cannot be read or written is only a miss."""

    _impl_class = _Zipped

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            found = super().load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            found = None
            with suppress(OSError):
                self.flush()
        if found is None:
            _log.warning("Compiling the fast engine, which takes some seconds. It is then cached.")
        return found

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # as on a full disk, which also leaves a damaged index in place
            super().save_overload(signature, compiled)


def compile_once(function: Callable[..., int], arguments: tuple[Any, ...]) -> Any:
    """`function`, compiled for the types of `arguments`, and cached on disk where that can be."""
    dispatcher = numba.njit(nogil=True, **OPTIONS)(function)
    try:
        dispatcher._cache = _Cache(function)  # where `cache=True` would put the plain one
    except RuntimeError:  # neither the install nor the user's cache folder can be written to
        _log.warning("Compiling the fast engine. To keep it, set NUMBA_CACHE_DIR to a folder.")
    return dispatcher.compile(tuple(map(numba.typeof, arguments)))
