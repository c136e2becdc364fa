import unittest

from shop.invoice import invoice_text
from shop.receipt import receipt_text
from tests.goods import Item

CART = [Item("tea", 450, 2)]


class Papers(unittest.TestCase):
    def test_invoice(self):
        self.assertEqual(invoice_text("Ada", CART), "Invoice for Ada\ntea 9.00\nDue 9.00")

    def test_receipt(self):
        self.assertEqual(receipt_text("Ada", CART), "Receipt for Ada\ntea 9.00\nPaid 9.00")
