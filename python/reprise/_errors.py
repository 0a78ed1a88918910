class EnableError(RuntimeError):
    """The layer is not on in this process, or cannot be turned on."""


class LoopError(RuntimeError):
    """A command buffer or a loop failed. `code` is the OpenCL error code."""

    def __init__(self, message: str, code: int) -> None:
        super().__init__(message, code)
        self.code = code

    def __str__(self) -> str:
        return str(self.args[0])
