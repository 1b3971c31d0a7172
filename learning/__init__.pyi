from .dispatch import predict as predict
from .dispatch import reproduce as reproduce
from .dispatch import train as train
from .lifting import lift as lift
from .periodic import make_periodic as make_periodic
from .segmentation.data import SegmentationDataset as SegmentationDataset
