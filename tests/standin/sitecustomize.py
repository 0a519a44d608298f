"""With this folder on PYTHONPATH, every process that imports torch has the device `standin`.

The others, such as the command line's own, are spared the seconds that importing it takes.
"""

import sys
from importlib import import_module
from importlib.machinery import PathFinder, SourceFileLoader


class _Loader(SourceFileLoader):
    def exec_module(self, module):
        super().exec_module(module)
        import_module("standin_device")


class _Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name != "torch":
            return None
        spec = PathFinder.find_spec(name)
        spec.loader = _Loader(name, spec.origin)
        return spec


sys.meta_path.insert(0, _Finder)
