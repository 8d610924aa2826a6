"""The bank: customers are processes, and windows are resources."""

from .customers import CustomerClass
from .log import Log
from .model import Bank
from .uncertainty import InputUncertainty

__all__ = ["Bank", "CustomerClass", "InputUncertainty", "Log"]
