from . import pictures as pictures
