"""Default within five years, from one year's changes of rating. The matrix is synthetic."""

from amble import Chain

ratings = Chain.from_matrix(
    {
        "A": {"A": 0.92, "B": 0.07, "C": 0.009, "default": 0.001},
        "B": {"A": 0.05, "B": 0.85, "C": 0.08, "default": 0.02},
        "C": {"B": 0.15, "C": 0.65, "default": 0.2},
    }
)
coupons = {"A": 5, "B": 5, "C": 5}
years = ratings.absorption_time()

for rating in coupons:
    chance = ratings.after(5, start=rating)["default"]
    worth = ratings.expected_reward(coupons, discount_factor=1 / 1.03, start=rating)
    print(
        f"{rating}: {chance:.2%} default within 5 years; {years[rating]:.1f} years to live; coupons worth {worth:.2f}"
    )
