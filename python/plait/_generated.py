"""Source for the methods that the standard library generates, whose text it does not keep.

The text is guessed from the bytecode, and then held to the same test as any other source: it must
compile to that code.
"""

import dis
from collections.abc import Iterator
from types import CodeType


def guess_source(code: CodeType) -> str | None:
    """A module that may define ``code``: a dataclass's ``__init__``, or a named tuple's ``__new__``."""
    if code.co_filename != "<string>":
        return None
    try:
        if code.co_qualname == "__create_fn__.<locals>.__init__":
            return _dataclass_init(code)
        if code.co_qualname == "<lambda>" and code.co_names == ("_tuple_new",):
            return _named_tuple_new(code)
    except ValueError:
        pass  # Some statement has not the operands of any that `dataclasses` writes.
    return None


def _named_tuple_new(code: CodeType) -> str:
    cls, *fields = code.co_varnames
    return f"lambda {_signature(code)}: _tuple_new({cls}, ({''.join(f'{name}, ' for name in fields)}))"


def _dataclass_init(code: CodeType) -> str:
    header = f"def __create_fn__({', '.join(code.co_freevars)}):" + "\n" * (code.co_firstlineno - 1)
    body = "".join(f"  {statement}\n" for statement in _statements(code)) or "  pass\n"
    return f"{header} def __init__({_signature(code)}):\n{body}"


def _signature(code: CodeType) -> str:
    names = list(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
    if code.co_kwonlyargcount:
        names.insert(code.co_argcount, "*")
    return ", ".join(names)


def _statements(code: CodeType) -> Iterator[str]:
    """The statements up to the first return. What follows that is a copy of the last one's end."""
    operands: list[str] = []
    calls = 0
    for instruction in dis.get_instructions(code):
        name, operand = instruction.opname, instruction.argval
        if name.startswith("RETURN"):
            return
        if name.startswith("LOAD"):
            operands += operand if isinstance(operand, tuple) else [operand]
        elif name == "CALL":
            calls += 1
        elif name == "STORE_ATTR":
            *value, owner = operands
            yield f"{owner}.{operand} = {_value(value, calls)}"
            operands, calls = [], 0
        elif name == "POP_TOP":
            yield _method_call(operands, calls)
            operands, calls = [], 0


def _method_call(operands: list[str], calls: int) -> str:
    """A call of ``__post_init__``, or the ``object.__setattr__`` that sets a field of a frozen class."""
    receiver, method, *arguments = operands
    if method == "__setattr__":
        owner, field, *value = arguments
        arguments = [owner, repr(field), _value(value, calls - 1)]
    return f"{receiver}.{method}({', '.join(arguments)})"


def _value(operands: list[str], calls: int) -> str:
    """A parameter, a default, a call of a factory, or a parameter with a factory for its default."""
    if len(operands) == 1:
        return operands[0] + "()" * calls
    parameter, missing, factory = operands[:3]
    return f"{factory}() if {parameter} is {missing} else {parameter}"
