"""A method is one record. The command line, the menu, the guide, Compare and the workbook are loops over them.

The command line reads this, so a method's code is imported only when it runs.
"""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

    from persgp_core.analysis import Analysis
    from persgp_core.methods.base import Output
    from persgp_core.settings import Window


@dataclass(frozen=True)
class Method:
    title: str
    module: str  # under `persgp_core.methods`; it has `hits`, and `output` if the method has a key
    key: str | None = None  # names its command, its page and its field of `Settings`
    question: str = ""
    needs: str = ""
    limit: str = ""
    has_windows: bool = True
    all_groups: bool = False  # it can use groups beyond case and control
    exploratory: bool = False  # it shuffles genes, not people

    def hits(self, analysis: "Analysis", window: "Window | None") -> "pd.DataFrame":
        """By pathway: p, hit, and fdr if it has one. Raises InputError where the method does not apply."""
        table: pd.DataFrame = import_module(f"persgp_core.methods.{self.module}").hits(analysis, window)
        return table

    def output(self, analysis: "Analysis") -> "Output":
        """Its tables, sentences and notes."""
        output: Output = import_module(f"persgp_core.methods.{self.module}").output(analysis)
        return output


PERSONALISED = Method(
    "Personalised",
    "personalised",
    question="Which pathways does the disease disturb, even through different genes in each case?",
    needs="4 cases and 4 controls. The paper's test also needs pairs, each person sampled 3 or more times.",
    limit="It assumes that cases and controls were measured alike.",
)
PAPER_METHODS = (
    PERSONALISED,
    Method("Combined", "combined", exploratory=True),
    Method("Rank product", "rank_product", exploratory=True),
    Method("Paper's test", "paper", exploratory=True),
)
_OTHERS = (
    Method(
        "PEEP",
        "peep.output",
        "peep",
        "Which genes are unusual in each person, and do they tell cases from controls?",
        "One sample per person, and many controls.",
        "It sees one moment, not a course.",
    ),
    Method(
        "FUNNEL",
        "funnel.output",
        "funnel",
        "Which pathways move over time within one person?",
        "5 or more times per person. No controls.",
        "It does not compare groups.",
        has_windows=False,
    ),
    Method(
        "LMMS",
        "lmms.output",
        "lmms",
        "Which single genes change over time or between groups, and which move together?",
        "3 or more times, and several people per group.",
        "It looks for what a group shares.",
        has_windows=False,
        all_groups=True,
    ),
    Method(
        "TcGSA",
        "tcgsa.output",
        "tcgsa",
        "Which gene sets change at all over time, or differently between groups?",
        "Repeated samples, and several people per group.",
        "A few changing genes are enough, so a strong response makes most sets significant.",
        has_windows=False,
        all_groups=True,
    ),
)
OTHER_METHODS = {str(method.key): method for method in _OTHERS}
MAIN_METHODS = (PERSONALISED, *_OTHERS)
METHODS = {method.title: method for method in (*PAPER_METHODS, *_OTHERS)}
