import unittest

from shop.shipping import shipping_cost
from tests.goods import Parcel


class Shipping(unittest.TestCase):
    def test_light_parcel_at_home(self):
        self.assertEqual(shipping_cost(Parcel(300, False), "home", False), 490)
