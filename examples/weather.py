"""What 14 days say about the weather, and how little that is. The days are synthetic."""

import amble

days = ["sun", "sun", "rain", "rain", "sun", "sun", "sun", "rain", "sun", "sun", "sun", "sun", "rain", "sun"]
weather = amble.fit([days])

for move in amble.stats.transitions(weather):
    print(f"{move.source} to {move.target}: {move.times} of {move.total}, so {move.low:.0%} to {move.high:.0%}")
print("Rain in three days:", f"{weather.after(3, start=days[-1])['rain']:.1%}")
print("Sun in the long run:", weather.stationary(exact=True)["sun"])
