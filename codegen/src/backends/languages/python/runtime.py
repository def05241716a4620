"""The adapter protocol of conformkit. It needs only the standard library."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any, BinaryIO, TypeVar, cast

Given = TypeVar("Given")
Converted = TypeVar("Converted")

_SCALARS = {str, int, float, bool, type(None)}
_diagnostics: list[object] = []
_encoder = json.JSONEncoder(allow_nan=False, separators=(",", ":"))
_decoder = json.JSONDecoder()


class Rejection(Exception):
    """Raise it to reject the input. The code and any other details are members of the error."""

    def __init__(self, message: object = "", /, code: object = None, **details: object) -> None:
        super().__init__(message)
        self.error = {"message": str(message), **({} if code is None else {"code": code}), **details}


class Unsupported(Exception):
    """Raise it to decline to answer. The case does not pass."""


def diagnose(*diagnostics: object) -> None:
    """Adds diagnostics, which are codes or objects, to the answer that is being worked out."""
    _diagnostics.extend(diagnostics)


def _with_long_integers(convert: Callable[[Given], Converted], given: Given) -> Converted:
    """Python's limit on digits is lifted for the protocol alone, and not for the implementation."""
    try:
        return convert(given)
    except ValueError:
        limit = sys.get_int_max_str_digits()
        sys.set_int_max_str_digits(0)
        try:
            return convert(given)
        finally:
            sys.set_int_max_str_digits(limit)


def _refuse_all_but_json(value: object) -> None:
    """The encoder would turn the key 1 into "1", and a case may expect just that."""
    if isinstance(value, dict):
        members = cast("dict[object, object]", value)
        for key in members:
            if not isinstance(key, str):
                raise TypeError(f"the reply is not JSON: it has the key {key!r}")
        value = list(members.values())
    if isinstance(value, (list, tuple)):
        for item in cast("Iterable[object]", value):
            if type(item) not in _SCALARS:
                _refuse_all_but_json(item)
    elif isinstance(value, Exception):
        raise TypeError(f"the method returned {value!r}; raise it instead")
    elif hasattr(value, "__await__"):
        raise TypeError("a method cannot be async; call `asyncio.run` in it")


def _line_of(reply: Mapping[str, object]) -> bytes:
    _refuse_all_but_json(reply)
    return f"{_with_long_integers(_encoder.encode, reply)}\n".encode()


def _keyboard() -> BinaryIO:
    """Under `conformkit run --verbose` it is the terminal, so that `breakpoint()` works."""
    try:
        return open("/dev/tty" if "CONFORMKIT_VERBOSE" in os.environ else os.devnull, "rb")
    except OSError:
        return open(os.devnull, "rb")


def _take_streams() -> tuple[BinaryIO, BinaryIO]:
    """Whatever else then writes to stdout, even C code or a child process, reaches stderr."""
    requests, replies = os.fdopen(os.dup(0), "rb", 1 << 16), os.fdopen(os.dup(1), "wb")
    with _keyboard() as keyboard:
        os.dup2(keyboard.fileno(), 0)
    os.dup2(2, 1)
    sys.stdout.flush()
    sys.stdout = sys.stderr
    return requests, replies


def _answer(
    implementation: object, method: str, given: Any, rejections: tuple[type[Exception], ...]
) -> dict[str, object]:
    if not hasattr(implementation, method):
        return {"unsupported": f"there is no method {method}"}
    try:
        return {"output": getattr(implementation, method)(given)}
    except Unsupported as reason:
        return {"unsupported": str(reason)}
    except Rejection as rejection:
        return {"error": rejection.error}
    except rejections as error:
        return {"error": {"message": str(error)}}


def _crash(error: BaseException) -> str:
    """The exception first, and then the frames of the implementation."""
    import traceback

    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename != __file__]
    lines = traceback.format_exception_only(error) + traceback.format_list(frames[-10:])
    if error.__cause__:
        lines += ["caused by ", *traceback.format_exception_only(error.__cause__)]
    return "".join(lines).rstrip()


def serve_kinds(
    methods: Mapping[str, str],
    implementation: object,
    hello: Mapping[str, object],
    rejections: tuple[type[Exception], ...],
) -> None:
    """`methods` has the name of each kind's method."""
    if isinstance(implementation, type):
        raise TypeError("give `serve` an instance, and not its class")
    requests, replies = _take_streams()
    replies.write(_line_of({"hello": {name: said for name, said in hello.items() if said is not None}}))
    replies.flush()
    for line in requests:
        if line.isspace():
            continue
        request = _with_long_integers(_decoder.decode, line.decode())
        seq, kind = request["seq"], request["kind"]
        reply: dict[str, object] = {"seq": seq}
        _diagnostics.clear()
        try:
            if kind in methods:
                reply |= _answer(implementation, methods[kind], request["input"], rejections)
            else:
                reply["unsupported"] = f'the kind "{kind}" is new; run `conformkit generate`'
            if _diagnostics:
                reply["diagnostics"] = _diagnostics
            written = _line_of(reply)
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # noqa: BLE001 - even `sys.exit` must not pass for an answer
            written = _line_of({"seq": seq, "crashed": _crash(error)})
        replies.write(written)
        replies.flush()
