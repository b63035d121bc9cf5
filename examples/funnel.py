"""Who buys, and which pages matter? The visits are synthetic. With a file's name, it also draws the chain there."""

import sys

import amble

visits = {
    "home": 30,
    "home search": 15,
    "home search product": 20,
    "home search product search product cart buy": 5,
    "home search product cart buy": 8,
    "home product cart": 10,
    "home product cart buy": 12,
}
shop = amble.fit([visit.split() for visit in visits], weights=visits.values(), end="exit")

print("The chance to buy:", shop.absorption(exact=True)["buy"])
print(f"Steps in a visit: {shop.absorption_time()['home']:.2f}")
for page, channel in amble.stats.attribution(shop, ["buy"]).channels.items():
    print(f"Without {page}, {channel.removal_effect:.0%} of the sales are lost.")
if len(sys.argv) > 1:
    amble.plot.save_diagram(shop, sys.argv[1])
