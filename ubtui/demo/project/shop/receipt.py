"""The slip that is printed after payment."""

from shop.pricing import amount_due


def receipt_text(buyer, cart):
    rows = [f"Receipt for {buyer}"]
    for item in cart:
        paid = item.price * item.quantity
        rows.append(f"{item.name} {paid / 100:.2f}")
    total = amount_due(cart)
    rows.append(f"Paid {total / 100:.2f}")
    return "\n".join(rows)
