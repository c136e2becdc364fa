import unittest

from shop.stock import Stock


class Taking(unittest.TestCase):
    def test_lowers_the_count(self):
        stock = Stock({"tea": 5})
        stock.take("tea", 5)
        self.assertEqual(stock.counts, {"tea": 0})

    def test_refuses_too_many(self):
        with self.assertRaises(LookupError):
            Stock({"tea": 1}).take("tea", 2)
