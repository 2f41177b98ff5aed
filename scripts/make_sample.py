"""Write the bundled sample of made-up orders: python scripts/make_sample.py

Planted rows, counted from 0 (add 2 for the line in the file):

     57  slipped decimal: unit_price is 100 times too large, and total is as it should be
    143  wrong sign: quantity is negative, and total is as it should be
    218  a century out: order_date is in 2124
    305  misspelt category: region is "Nroth"
    389  wrong for its group: a notebook weighs as much as a desk
    466  swapped digits: total is no longer quantity times unit_price
    531  no error: a very large order of chairs whose cells all agree
"""

import csv
from datetime import date, timedelta
from typing import Any

import numpy as np

from oddrow.sample import sample_path

ROWS = 600
# Share of orders, list price, kilograms each, and mean extra quantity.
PRODUCTS = {
    "notebook": (0.26, 4.5, 0.3, 7.0),
    "lamp": (0.20, 34.0, 1.4, 1.5),
    "keyboard": (0.19, 49.0, 0.8, 2.0),
    "monitor": (0.14, 189.0, 5.2, 1.0),
    "chair": (0.13, 139.0, 12.5, 2.0),
    "desk": (0.08, 279.0, 31.0, 0.8),
}
REGIONS = ["North", "South", "East", "West"]
CHANNELS = {"web": 0.6, "shop": 0.28, "phone": 0.12}
PLANTED_PRODUCTS = {57: "lamp", 143: "keyboard", 389: "notebook", 466: "monitor", 531: "chair"}


def make_order(rng: np.random.Generator, row: int, day: int) -> dict[str, Any]:
    drawn = rng.choice(list(PRODUCTS), p=[product[0] for product in PRODUCTS.values()])
    product = PLANTED_PRODUCTS.get(row, str(drawn))
    _, list_price, kilograms, extra = PRODUCTS[product]
    quantity = 120 if row == 531 else 1 + int(rng.poisson(extra))
    unit_price = round(list_price * rng.uniform(0.85, 1.05), 2)
    return {
        "order_id": f"A-{10401 + row}",
        "order_date": date(2024, 1, 1) + timedelta(days=day),
        "region": str(rng.choice(REGIONS)),
        "channel": str(rng.choice(list(CHANNELS), p=list(CHANNELS.values()))),
        "product": product,
        "quantity": quantity,
        "unit_price": unit_price,
        "total": round(quantity * unit_price, 2),
        "unit_weight_kg": round(kilograms * rng.normal(1, 0.05), 2),
        "delivery_days": 1 + int(rng.poisson(2.5)),
    }


def plant_errors(orders: list[dict[str, Any]]) -> None:
    orders[57]["unit_price"] *= 100
    orders[143]["quantity"] *= -1
    orders[218]["order_date"] = orders[218]["order_date"].replace(year=2124)
    orders[305]["region"] = "Nroth"
    orders[389]["unit_weight_kg"] = 30.5
    total = f"{orders[466]['total']:.2f}"
    orders[466]["total"] = float(total[1] + total[0] + total[2:])


def main() -> None:
    rng = np.random.default_rng(7)
    days = np.sort(rng.integers(0, 366, ROWS))
    orders = [make_order(rng, row, int(day)) for row, day in enumerate(days)]
    plant_errors(orders)
    ordinary = np.setdiff1d(np.arange(ROWS), [*PLANTED_PRODUCTS, 218, 305])
    for column, gaps in (("unit_weight_kg", 9), ("delivery_days", 14), ("channel", 11)):
        for row in rng.choice(ordinary, gaps, replace=False):
            orders[row][column] = ""
    with sample_path().open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(orders[0])
        for order in orders:
            writer.writerow(f"{v:.2f}" if isinstance(v, float) else v for v in order.values())


if __name__ == "__main__":
    main()
