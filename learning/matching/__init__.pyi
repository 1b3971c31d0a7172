from .collection import MatchedCollection as MatchedCollection
from .collection import match_collection as match_collection
from .jobs import match_folder as match_folder
