"""How often the 95% intervals miss the true value. Each module covers one kind of study."""

from importlib import import_module
from pkgutil import iter_modules


def main():
    for module in iter_modules(__path__):
        import_module(f"{__name__}.{module.name}").main()
