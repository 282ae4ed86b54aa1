"""Everything that a user can tune. The other methods have a record each."""

import math
from dataclasses import dataclass, field
from typing import Literal, get_args

from persgp_core.errors import InputError
from persgp_core.gp.priors import Priors
from persgp_core.gp.windows import Window
from persgp_core.method_settings import FunnelSettings, LmmsSettings, PeepSettings, TcgsaSettings

NullName = Literal["matched", "paper"]
MOST_PERMUTATIONS = 100_000_000


@dataclass(frozen=True)
class Settings:
    windows: tuple[Window, ...] = ()
    bf: float = 4.0
    kl: float | None = None  # None: derived from `bf`, window by window
    priors: Priors = field(default_factory=Priors)
    baseline: bool = False
    null: NullName = "matched"
    permutations: int | None = None  # None: 100,000, or 20 per set if that is more
    seed: int = 0
    min_size: int = 5
    fdr: float = 0.1
    specificity: bool = True
    peep: PeepSettings = field(default_factory=PeepSettings)
    funnel: FunnelSettings = field(default_factory=FunnelSettings)
    lmms: LmmsSettings = field(default_factory=LmmsSettings)
    tcgsa: TcgsaSettings = field(default_factory=TcgsaSettings)

    def __post_init__(self) -> None:
        object.__setattr__(self, "windows", tuple(dict.fromkeys(self.windows)))
        for valid, message in (
            (math.isfinite(self.bf), "The BF threshold must be a number."),
            (self.kl is None or 0 < self.kl < math.inf, "The KL threshold must be above 0."),
            (self.null in get_args(NullName), "The null must be matched or paper."),
            (
                self.permutations is None or 1 <= self.permutations <= MOST_PERMUTATIONS,
                f"The number of permutations must lie between 1 and {MOST_PERMUTATIONS:,}.",
            ),
            (self.seed >= 0, "The seed must be 0 or more."),
            (self.min_size >= 1, "The smallest set size must be 1 or more."),
            (0 < self.fdr <= 1, "The FDR cut-off must be above 0 and at most 1."),
        ):
            if not valid:
                raise InputError(message)

    def permutation_budget(self, set_count: int) -> int:
        # With fewer, a lone true set could never reach FDR 0.1.
        return self.permutations or max(100_000, 20 * set_count)
