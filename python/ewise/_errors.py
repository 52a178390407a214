"""The exceptions: one for each status of the library, and each also Python's own of that kind."""


class Error(Exception):
    """Any failure of ewise. Its text is the library's message, with the line and a caret."""


class ParseError(Error, SyntaxError):
    """The text is no program, or is past a limit."""


class UnknownNameError(Error, NameError):
    """An unknown name, or an input with no value."""


class DtypeError(Error, TypeError):
    """An operation that its operands' dtypes lack, or a value of the wrong type."""


class ArgumentError(Error, ValueError):
    """Shapes that do not fit, or a wrong argument."""


class RangeError(Error, OverflowError):
    """A number that does not fit its dtype."""


class BoundsError(Error, IndexError):
    """An index out of range."""


class AllocationError(Error, MemoryError):
    """No memory, on the host or the device."""


class NoDeviceError(Error, RuntimeError):
    """No driver, or no such GPU."""


class DeviceError(Error, RuntimeError):
    """A driver call failed."""


class CompilerError(Error, RuntimeError):
    """NVRTC, nvcc or cc is missing or failed."""


# In the order of ew_status.
BY_STATUS = (
    ParseError,
    UnknownNameError,
    DtypeError,
    ArgumentError,
    RangeError,
    BoundsError,
    AllocationError,
    NoDeviceError,
    DeviceError,
    CompilerError,
)
