class EnableError(RuntimeError):
    """The layer cannot be turned on in this process."""


class LoopError(RuntimeError):
    """A command buffer or a loop failed. `code` is the OpenCL error code."""

    def __init__(self, message: str, code: int) -> None:
        super().__init__(message, code)
        self.code = code

    def __str__(self) -> str:
        return str(self.args[0])
