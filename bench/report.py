"""Judges a row against its targets and prints it."""

from dataclasses import dataclass

from rows import Peer, Row
from sides import Failure, Outcome, Timing

# What the layer may add to a first run on the bare driver.
COLD_FACTOR = 1.10
COLD_SECONDS = 0.05

HEADER = f"{'case':<27}{'cold':>10}{'warm':>10}  {'peer':<25}{'cold':>10}{'warm':>10}{'ratio':>9}  targets"


@dataclass(frozen=True)
class Result:
    row: Row
    ours: Outcome
    # Every variant of the peer that was tried, by name.
    variants: dict[str, Outcome]

    @property
    def best(self) -> Timing | None:
        timings = [outcome for outcome in self.variants.values() if isinstance(outcome, Timing)]
        return min(timings, key=lambda timing: timing.warm, default=None)

    @property
    def failed(self) -> bool:
        """Only a peer's own variants may fail, and not all of them."""
        variant_failed = any(isinstance(outcome, Failure) for outcome in self.variants.values())
        return isinstance(self.ours, Failure) or (variant_failed and (self.row.peer is Peer.FORCED or not self.best))


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1e3:#.4g} ms".replace(". ", " ")


def verdict(claim: str, holds: bool) -> str:
    return f"{claim} {'met' if holds else 'MISSED'}"


def verdicts(row: Row, ours: Timing, peer: Timing) -> list[str]:
    found = [verdict(f"{target:.3g}x", peer.warm / ours.warm >= target) for target in row.targets]
    if row.submit_share is not None:
        share = ours.submit / ours.warm
        found.append(verdict(f"enqueueing {share:.1%}, limit {row.submit_share:.0%}", share <= row.submit_share))
    if row.submit_seconds is not None:
        claim = f"enqueueing {duration(ours.submit)}, limit {duration(row.submit_seconds)}"
        found.append(verdict(claim, ours.submit <= row.submit_seconds))
    if row.peer is Peer.BARE and not row.peer_jobs and not row.once:
        limit = peer.cold * COLD_FACTOR + COLD_SECONDS
        found.append(verdict(f"cold limit {duration(limit)}", ours.cold <= limit))
    return found


def times(outcome: Outcome | None) -> str:
    if isinstance(outcome, Timing):
        return f"{duration(outcome.cold):>10}{duration(outcome.warm):>10}"
    return f"{'FAILED' if outcome else 'not run':>20}"


def describe(result: Result) -> str:
    row, ours, peer = result.row, result.ours, result.best
    text = f"{row.name:<27}{times(ours)}  "
    if row.peer is Peer.NONE:
        text += "right" if isinstance(ours, Timing) else ""
    else:
        text += f"{row.peer.value:<25}{times(peer or next(iter(result.variants.values()), None))}"
    if isinstance(ours, Timing) and peer:
        text += f"{peer.warm / ours.warm:>8.2f}x  {'; '.join(verdicts(row, ours, peer))}"
    if len(result.variants) > 1:
        tried = (f"{name} {duration(one.warm)}" for name, one in result.variants.items() if isinstance(one, Timing))
        text += f"\n    {', '.join(tried)}"
    for name, outcome in {"Reprise": ours, **result.variants}.items():
        if isinstance(outcome, Failure):
            text += f"\n    {name} failed: {outcome.reason}"
    return text.rstrip()
