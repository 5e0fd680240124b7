"""The one kind of error that users are expected to see."""


class VosError(Exception):
    """A fault that the user can mend. The message names the cause and the remedy."""


class ModelError(VosError):
    """A network cannot be loaded, so no video can succeed."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise VosError(message)


def require_count(key: str, value: object, least: int = 1) -> None:
    """Check that the setting `key` is a whole number of at least `least`."""
    whole = isinstance(value, int) and not isinstance(value, bool) and value >= least
    require(whole, f"{key}={value!r} is not allowed: give a whole number of at least {least}.")


def require_replaceable(free: object, overwrite: bool, obstacle: str) -> None:
    """Results that are in the way are replaced only on request."""
    require(free or overwrite, f"{obstacle}: choose another output=, or add overwrite=true to replace what is there.")


def describe(error: Exception) -> str:
    """One line for any fault."""
    if isinstance(error, VosError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        where = f" ({error.filename})" if error.filename else ""
        return f"{error.strerror}{where}: check the path, its rights and the free space."
    return f"{type(error).__name__}: {first_line(error)}"


def first_line(error: BaseException) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0]
