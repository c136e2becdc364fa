"""The bill that is sent before payment."""

from shop.pricing import amount_due


def invoice_text(customer, cart):
    lines = [f"Invoice for {customer}"]
    for item in cart:
        amount = item.price * item.quantity
        lines.append(f"{item.name} {amount / 100:.2f}")
    total = amount_due(cart)
    lines.append(f"Due {total / 100:.2f}")
    return "\n".join(lines)
