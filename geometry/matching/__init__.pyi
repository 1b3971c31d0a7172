from .jobs import match_files as match_files
from .pairing import match as match
from .result import Match as Match
