_UNSUPPORTED = "Export the policy again with a current ML-Agents trainer, or retrain it."


class ConversionError(Exception):
    """A model cannot be converted. `reason` is the message without the file's name, and `help` the next step."""

    def __init__(self, reason: str, help: str = _UNSUPPORTED, file: str = "") -> None:
        super().__init__(f"{file} cannot be converted: {reason}" if file else reason)
        self.reason = reason
        self.help = help
