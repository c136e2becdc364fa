"""What a cart costs. Amounts are in cents."""

BULK_TOTAL = 10_000


def subtotal(cart):
    return sum(item.price * item.quantity for item in cart)


def discount(cart, member):
    """10% off a large order, and 5% for members."""
    total = subtotal(cart)
    if total >= BULK_TOTAL:
        return total // 10
    if member and total > 0:
        return total // 20
    return 0


def amount_due(cart, member=False):
    return subtotal(cart) - discount(cart, member)
