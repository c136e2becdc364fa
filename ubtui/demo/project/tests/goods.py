from collections import namedtuple

Item = namedtuple("Item", "name price quantity")
Parcel = namedtuple("Parcel", "grams fragile")
