"""The registers of a thread."""

from hone.observers._base import Observer


class RegisterObserver(Observer):
    def __init__(self) -> None:
        super().__init__(["resources"], {"num_regs": "registers"})
