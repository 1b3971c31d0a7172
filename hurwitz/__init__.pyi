from .errors import InputError as InputError
from .errors import NoCover as NoCover
from .errors import TooLarge as TooLarge
from .gluing import Gluing as Gluing
from .ramification import Ramification as Ramification
from .search import find as find
from .shipped import tabulated as tabulated
from .shipped import tabulated_kinds as tabulated_kinds
