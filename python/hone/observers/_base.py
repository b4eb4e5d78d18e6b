from dataclasses import dataclass, field


@dataclass
class Observer:
    """Some of hone's observers, and the further keys under which a row has their metrics."""

    observe: list[str]
    aliases: dict[str, str] = field(default_factory=dict)
