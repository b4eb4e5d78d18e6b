"""Energy, power, clock and temperature."""

from collections.abc import Iterable

from hone._errors import UsageError
from hone._expressions import as_list
from hone.observers._base import Observer

_METRICS = {
    "nvml_energy": "energy_j",
    "nvml_power": "power_w",
    "core_freq": "clock_mhz",
    "temperature": "temperature_c",
}


class NVMLObserver(Observer):
    """It watches the device that is tuned on, whatever `device` says, and never sets a clock."""

    def __init__(
        self,
        observables: Iterable[str],
        device: int | None = None,
        save_all: bool = False,
        nvidia_smi_fallback: str | None = None,
        use_locked_clocks: bool = False,
        continuous_duration: float = 1,
    ) -> None:
        if save_all or use_locked_clocks or continuous_duration != 1:
            raise UsageError(
                "NVMLObserver: hone has no save_all, use_locked_clocks or continuous_duration"
            )
        names = as_list(observables)
        for name in names:
            if name not in _METRICS:
                valid = ", ".join(_METRICS)
                raise UsageError(f"NVMLObserver: hone has no {name!r}; valid names: {valid}")
        super().__init__(["energy"], {name: _METRICS[name] for name in names})
