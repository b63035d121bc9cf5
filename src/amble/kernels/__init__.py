"""Arrays in, arrays out, no labels: draw, walk, count, eliminate, solve."""
