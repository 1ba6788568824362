"""Metrics for Prometheus. They come from the store, so every worker and host gives the same."""

from collections.abc import Callable, Iterator, Sequence

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector, CollectorRegistry

from corbandit.report.experiment import alerts
from corbandit.report.experiment.status import Status

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_Figures = dict[str, tuple[str, Callable[[Status], float | None]]]

_COUNTERS: _Figures = {
    "decisions": ("Decisions made.", lambda of: of.decisions),
    "results": ("Reports of results received.", lambda of: of.results),
    "refusals": ("Reports of results refused.", lambda of: of.refused),
}
_GAUGES: _Figures = {
    "last_event_timestamp_seconds": ("When the log last grew.", lambda of: of.updated.timestamp()),
    "concluded": ("1 once exploring has stopped.", lambda of: of.concluded),
    "earned": ("The rewards of the decisions that count.", lambda of: of.earned),
    "uplift": ("The gain over the baseline a pull.", lambda of: getattr(of.uplift, "mean", None)),
    "uplift_low": ("The low end of its 95% interval.", lambda of: getattr(of.uplift, "low", None)),
    "uplift_high": (
        "The high end of its 95% interval.",
        lambda of: getattr(of.uplift, "high", None),
    ),
}


def exposition(statuses: Sequence[Status]) -> bytes:
    registry = CollectorRegistry(auto_describe=False)
    registry.register(_StatusCollector(statuses))
    return generate_latest(registry)


class _StatusCollector(Collector):
    def __init__(self, statuses: Sequence[Status]) -> None:
        self._statuses = statuses

    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily("corbandit_experiments", "Experiments.", len(self._statuses))
        for kind, figures in ((CounterMetricFamily, _COUNTERS), (GaugeMetricFamily, _GAUGES)):
            for name, (meaning, figure) in figures.items():
                family = kind(f"corbandit_{name}", meaning, labels=["experiment"])
                for status in self._statuses:
                    if (value := figure(status)) is not None:
                        family.add_metric([status.name], value)
                yield family
        labels = ["experiment", "kind"]
        warnings = GaugeMetricFamily("corbandit_alert", "1 while a warning stands.", labels=labels)
        for status in self._statuses:
            for alert in alerts.KINDS:
                stands = any(found.kind == alert for found in status.alerts)
                warnings.add_metric([status.name, alert], stands)
        yield warnings
