import sys
from importlib import import_module

SUITES = (
    "controls",
    "core",
    "reading",
    "checks",
    "sharing",
    "peep_funnel",
    "mixed_models",
    "scaling",
    "cohorts",
    "pages",
    "cohort_pages",
    "other_pages",
)

for name in sys.argv[1:] or SUITES:
    print(f"\n## {name}\n")
    import_module(f"benchmarks.{name}").main()
