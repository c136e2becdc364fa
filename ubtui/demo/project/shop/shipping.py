"""What it costs to send a parcel."""


def shipping_cost(parcel, country, express):
    cost = 490
    if country != "home":
        if country in ("north", "south"):
            cost += 600
        elif express:
            raise ValueError("Too far for express")
        else:
            cost += 1800
    if parcel.grams > 2000:
        cost += parcel.grams // 10
    if parcel.fragile:
        cost += 350
    if express:
        cost *= 2
    return cost
