from .collection import MatchedCollection as MatchedCollection
from .collection import match_collection as match_collection
from .jobs import match_folder as match_folder
from .learned import describer as describer
from .learned import match_learned as match_learned
