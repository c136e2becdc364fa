"""What is on the shelves."""


class Stock:
    def __init__(self, counts):
        self.counts = dict(counts)
        self.to_reorder = set()

    def has(self, name, quantity):
        return self.counts[name] >= quantity

    def take(self, name, quantity):
        if not self.has(name, quantity):
            raise LookupError(f"Not enough {name}")
        self.counts[name] -= quantity
        if self.counts[name] < 3:
            self.to_reorder.add(name)
