"""Each open study has its own results in memory, which go when the last tab lets go of it. The disk is shared."""

import gc
from weakref import WeakValueDictionary

from persgp_core.runtime.cache import Cache, default_folder
from persgp_core.study.records import Study

_caches: WeakValueDictionary[str, Cache] = WeakValueDictionary()


def disk_cache() -> Cache:
    """For work that belongs to no open study."""
    return Cache(default_folder())


def cache_for(study: Study) -> Cache:
    gc.collect()  # Streamlit leaves the last study in reference cycles, which would be cleared only much later
    return _caches.setdefault(study.measurements.digest, disk_cache())


def clear_caches() -> None:
    for own in (disk_cache(), *_caches.values()):
        own.clear()
