"""The largest input that is accepted."""

from persgp_core.errors import InputError

MOST_VALUES = 250_000_000
MOST_SAMPLES = 5_000
MOST_GENE_SETS = 100_000
MOST_BYTES = 4096 * 1024**2  # also the dashboard's upload cap
MOST_EXPANSION = 200  # real tables expand 3 to 30 times
HARMLESS_BYTES = 64 * 1024**2


def check_values(name: str, count: int) -> None:
    if count > MOST_VALUES:
        raise InputError(f"{name} holds over {MOST_VALUES:,} values, the limit. Filter its features or split it.")


def check_samples(name: str, count: int) -> None:
    if count > MOST_SAMPLES:
        raise InputError(f"{name} has {count:,} samples, and the limit is {MOST_SAMPLES:,}. Analyse a subset.")


def check_gene_sets(name: str, count: int) -> None:
    if count > MOST_GENE_SETS:
        raise InputError(f"{name}: {count:,} gene sets are over the limit of {MOST_GENE_SETS:,}. Use fewer.")


def check_bytes(name: str, expanded: int, stored: int) -> None:
    if expanded > MOST_BYTES:
        raise InputError(f"{name} is larger than {MOST_BYTES // 1024**3} GB, the limit. Filter it or split it.")
    if expanded > max(HARMLESS_BYTES, MOST_EXPANSION * stored):
        raise InputError(
            f"{name} expands to over {MOST_EXPANSION} times its size, which is past the limit for compressed "
            "files. If it really is a study, unpack it first."
        )
