import unittest

from shop.pricing import amount_due
from tests.goods import Item


class Pricing(unittest.TestCase):
    def test_small_cart(self):
        self.assertEqual(amount_due([Item("tea", 450, 2)]), 900)

    def test_member(self):
        self.assertEqual(amount_due([Item("tea", 500, 4)], member=True), 1900)

    def test_big_cart(self):
        self.assertEqual(amount_due([Item("kettle", 6000, 2)]), 10_800)
